package contextfile

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
	"time"
)

const (
	format     = "1"
	endMarker  = "<!-- carryover:end -->"
	sumsField  = "sums="
	looseField = "loose="
	// sumLength gives 30 bits: a line typed in a block of 300 units is mistaken
	// for one of them once in three million times.
	sumLength = 6
)

// stamp is what the begin marker records.
type stamp struct {
	// session is when the work in the block was closed, or zero.
	session time.Time
	// sums has a checksum for each unit that was written in the block. One for
	// the whole block could not tell a typed line from a rule whose origin has
	// changed since, nor from the state.
	sums keys
	// loose has the checksums of the loose keys that differ from their keys, and of the keys with their nesting.
	loose keys
}

var sumEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567")

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return sumEncoding.EncodeToString(sum[:10])
}

func checksum(key string) string { return digest(key)[:sumLength] }

// wrote reports whether Carryover wrote the unit, whatever a formatter has made of it since.
func (s stamp) wrote(u unit) bool {
	if s.sums[checksum(u.key)] {
		return true
	}
	loose := checksum(looseKey(u.kind, u.key))
	return s.sums[loose] || s.loose[loose]
}

// wroteExactly reports whether Carryover wrote the unit in this form, apart from wrapping and list markers.
func (s stamp) wroteExactly(u unit) bool {
	nesting := u.nesting()
	return s.sums[checksum(u.key)] && (nesting == "" || s.loose[checksum(u.key+nesting)])
}

// parseStamp skips a field that it cannot read. That is safe: text with no checksum is taken for typed, and is kept.
func parseStamp(fields string) (stamp, error) {
	s := stamp{sums: keys{}, loose: keys{}}
	for field := range strings.FieldsSeq(fields) {
		switch name, value, _ := strings.Cut(field, "="); name + "=" {
		case "format=":
			if value != format {
				return s, fmt.Errorf("begins a block of format %q, which this version does not know; upgrade Carryover", value)
			}
		case "session=":
			s.session, _ = time.Parse(time.RFC3339, value)
		case sumsField:
			s.sums.addSums(value)
		case looseField:
			s.loose.addSums(value)
		}
	}
	return s, nil
}

func (k keys) addSums(list string) {
	for ; len(list) >= sumLength; list = list[sumLength:] {
		k[list[:sumLength]] = true
	}
}

// withMarkers puts the markers around a block's content. The checksums are of the
// content as it reads back, so a block that nobody touched is always known.
func withMarkers(content string, session time.Time) (string, error) {
	rest := "-->\n\n" + content + "\n" + endMarker + "\n"
	doc, err := parse("<!-- carryover:begin " + rest)
	if err != nil || doc.after != "" {
		return "", errUnsafeBlock
	}
	marker := "<!-- carryover:begin format=" + format + " "
	if !session.IsZero() {
		marker += "session=" + session.Format(time.RFC3339) + " "
	}
	var sums, loose strings.Builder
	listed := keys{}
	for _, u := range doc.inside {
		if !listed[u.key] {
			listed[u.key] = true
			sums.WriteString(checksum(u.key))
			if key := looseKey(u.kind, u.key); key != u.key {
				loose.WriteString(checksum(key))
			}
			if nesting := u.nesting(); nesting != "" {
				loose.WriteString(checksum(u.key + nesting))
			}
		}
	}
	if loose.Len() > 0 {
		rest = looseField + loose.String() + " " + rest
	}
	return marker + sumsField + sums.String() + " " + rest, nil
}
