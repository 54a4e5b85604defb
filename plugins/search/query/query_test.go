package query

import (
	"database/sql"
	"math"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/carryover/carryover/plugins/internal/text"
)

func TestParse(t *testing.T) {
	for question, want := range map[string]string{
		"Why did we choose Postgres?": `(("choos") OR ("postgr"))`,
		"who are you":                 `(("who") OR ("are") OR ("you"))`,
		"the IT budget":               `(("it") OR ("budget"))`,
		"why doesn't the user's job":  `(("user") OR ("job"))`,
		"retryLimit retry_limit":      `(("retrylimit" OR "retri" "limit"))`,
		"see queue/pg.go.":            `(("see") OR ("queue" "pg" "go"))`,
		"app_v1.2.3":                  `(("app") OR ("1·2·3") OR ("1·2·3" OR "1·2·3·"))`,
		"blue-green":                  `(("blue") OR ("green"))`,
		`"of mice" men`:               `("of" "mous") AND (("of" "mous") OR ("man"))`,
		`a 5" disk`:                   `(("5") OR ("disk"))`,
		"用redis缓存":                    `(("用") OR ("redi") OR ("缓" "存"))`,
	} {
		got := Parse(new(text.Analyzer), question).Expression()
		if want = strings.ReplaceAll(want, `" "`, " "); got != want {
			t.Errorf("%s: got %s, want %s", question, got, want)
		}
	}
}

func TestALongPhraseIsCut(t *testing.T) {
	for words, want := range map[string]int{"x ": MaxRepeats, "b c d e f g h j k l ": MaxClauses} {
		q := Parse(new(text.Analyzer), `"`+strings.Repeat(words, 200)+`"`)
		if got := len(strings.Fields(q.Expression())); got != want || !q.Cut {
			t.Errorf("%q: %d words, and Cut is %v", words, got, q.Cut)
		}
	}
}

// checked passes each expression to FTS5, and knows the terms of even length.
type checked struct {
	t  *testing.T
	db *sql.DB
}

func (checked) Size() int { return 10 }

func (c checked) Count(expression string) int {
	if err := c.db.QueryRow("SELECT count(*) FROM terms WHERE terms MATCH ?", expression).Scan(new(int)); err != nil {
		c.t.Fatalf("%s: %v", expression, err)
	}
	return 1 - len(expression)%2
}

func (checked) Known(terms []string) map[string]int {
	known := map[string]int{}
	for _, term := range terms {
		if len(term)%2 == 0 {
			known[term] = 1
		}
	}
	return known
}

func (checked) Completions(string) map[string]int { return nil }

func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		`why "a b" OR NOT c*`, "a_B/c.D:1", "“東京”のｻｰﾊﾞｰ", "e\u0301\u0301 _x_ C++ it's", "\xff\x00\"", "½ ™ ﷺ ゛ ˂", "a\u00ADB_\u037a", "ͺ_ͺa", "«", "v1.2.3b4.5 utf-8 of ours",
	} {
		f.Add(seed)
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		f.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.Exec("CREATE VIRTUAL TABLE terms USING fts5 (body, tokenize='ascii')"); err != nil {
		f.Fatal(err)
	}
	var analyzer text.Analyzer
	f.Fuzz(func(t *testing.T, question string) {
		q := Parse(&analyzer, question)
		q.Resolve(checked{t, db})
		if q.Empty() {
			return
		}
		for _, expression := range []string{q.Expression(), q.Together()} {
			if expression != "" {
				checked{t, db}.Count(expression)
			}
		}
		for _, texts := range [][]Text{{{Body: question}, {}}, {{Title: question}}} {
			for i, score := range q.Rank(&analyzer, texts) {
				if math.IsNaN(score.Value) || math.IsInf(score.Value, 0) || score.Value < 0 || score.At >= len(texts[i].Body) {
					t.Fatalf("score %+v", score)
				}
			}
		}
	})
}
