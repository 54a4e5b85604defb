package text

import "strings"

// versionDot stands for a dot in a term, where the index would split at a real one.
const versionDot = "·"

// FindVersion returns the place of the first numbers with dots between them, as
// in 1.2.3, v1.2 and go1.26.0. Both offsets are 0 if there are none.
func FindVersion(text string) (start, end int) {
	for dot := range len(text) {
		if start, end = versionAround(text, dot); end > 0 {
			break
		}
	}
	return start, end
}

// versionAround returns the place of the version whose first dot is at an offset, or zeros.
func versionAround(text string, dot int) (start, end int) {
	digit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	if !digit(dot-1) || !digit(dot+1) || text[dot] != '.' {
		return 0, 0
	}
	for start = dot; digit(start - 1); {
		start--
	}
	for end = dot; digit(end) || digit(end+1) && text[end] == '.'; {
		end++
	}
	return start, end
}

// Version returns the term of a version, and the one that the versions within it
// have: 1.2.3 is within 1.2, and 1.20 is not.
func Version(numbers string) (exact, within string) {
	exact = strings.ReplaceAll(numbers[:min(len(numbers), maxWord)], ".", versionDot)
	return exact, exact + versionDot
}

// emitVersion yields the term of the version at a place, and one for each version that it is within.
func emitVersion(yield func(Token) bool, text string, start, end int) bool {
	numbers := text[start:min(end, start+maxWord)]
	for i := strings.IndexByte(numbers, '.') + 1; i < len(numbers); i++ {
		if numbers[i] != '.' {
			continue
		}
		if _, within := Version(numbers[:i]); !yield(Token{Term: within, Start: start, End: end, Joined: true}) {
			return false
		}
	}
	exact, _ := Version(numbers)
	return yield(Token{Term: exact, Start: start, End: end, Joined: true})
}
