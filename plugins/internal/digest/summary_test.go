package digest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/carryover/carryover/plugins/internal/digest"
)

// itemLines writes items as "+ done", "= choice <- reason", "! blocker" and "> step".
func itemLines(items digest.Items) (lines []string) {
	add := func(mark string, texts ...string) {
		for _, text := range texts {
			lines = append(lines, mark+text)
		}
	}
	add("+ ", items.Accomplishments...)
	for _, decision := range items.Decisions {
		add("= ", strings.TrimSuffix(decision.Text+" <- "+decision.Reason, " <- "))
	}
	add("! ", items.Blockers...)
	add("> ", items.NextSteps...)
	return lines
}

var summaryCases = map[string][]string{
	"Implemented user auth, fixed login bugs": {"+ Implemented user auth", "+ fixed login bugs"},
	"Fixed error in parser":                   {"+ Fixed error in parser"},
	"auth is not finished":                    {"> auth is not finished"},
	"Chose SQLite because it needs no server": {"= Chose SQLite <- it needs no server"},
	"WIP":                                                                            nil,
	"Some thoughts about the weather.":                                               nil,
	"Added retries, timeouts and logging.":                                           {"+ Added retries, timeouts and logging"},
	"Designed and built the importer":                                                {"+ Designed and built the importer"},
	"Added support for compressed and encrypted files":                               {"+ Added support for compressed and encrypted files"},
	"Fixed the failing tests and updated docs":                                       {"+ Fixed the failing tests", "+ updated docs"},
	"Fixed a crash when the list is not loaded":                                      {"+ Fixed a crash when the list is not loaded"},
	"Resolved the blocker with the CI runner":                                        {"+ Resolved the blocker with the CI runner"},
	"Added error handling and a TODO list view":                                      {"+ Added error handling and a TODO list view"},
	"Refactored the store but the tests are still failing":                           {"+ Refactored the store", "! the tests are still failing"},
	"Started on the exporter":                                                        {"> Started on the exporter"},
	"Didn't get to the docs. Haven't implemented paging yet.":                        {"> Didn't get to the docs", "> Haven't implemented paging yet"},
	"Could not fix the deadlock":                                                     {"! Could not fix the deadlock"},
	"Failed to migrate the database":                                                 {"! Failed to migrate the database"},
	"Login doesn't work on Safari":                                                   {"! Login doesn't work on Safari"},
	"The importer no longer crashes. No blockers.":                                   {"+ The importer no longer crashes"},
	"Blocked on API keys from the vendor; need to add tests":                         {"! Blocked on API keys from the vendor", "> add tests"},
	"Shipped v2.1.0. Next: write the changelog, tag the release":                     {"+ Shipped v2.1.0", "> write the changelog", "> tag the release"},
	"Next we need to add paging and update the docs.":                                {"> add paging", "> update the docs"},
	"Tomorrow I'll wire up the webhook":                                              {"> wire up the webhook"},
	"Decided to use Postgres. It has row locks.":                                     {"= Decided to use Postgres <- It has row locks"},
	"Since the API is slow, we decided to cache it":                                  {"= we decided to cache it <- the API is slow"},
	"Went with JWT over sessions to keep the API stateless":                          {"= Went with JWT over sessions <- to keep the API stateless"},
	"We haven't decided on a queue yet":                                              {"> We haven't decided on a queue yet"},
	"Need to decide between Redis and Memcached":                                     {"> decide between Redis and Memcached"},
	"Chose Vite because it is fast and needs no config, added the build script":      {"+ added the build script", "= Chose Vite <- it is fast and needs no config"},
	"Fixed the cache because it leaked":                                              {"+ Fixed the cache because it leaked"},
	"Raised the limit, but it didn't help":                                           nil,
	"Reverted the cache change":                                                      {"+ Reverted the cache change"},
	"Auth and billing are done, search is in progress":                               {"+ Auth and billing are done", "> search is in progress"},
	"Ran `rm -rf build; make` and fixed `a, b`":                                      {"+ Ran `rm -rf build; make`", "+ fixed `a, b`"},
	"Should we drop IE support?":                                                     nil,
	"Ajouté l'export CSV, corrigé le bug de connexion. Il reste à écrire les tests.": {"+ Ajouté l'export CSV", "+ corrigé le bug de connexion", "> écrire les tests"},
	"On a choisi Redis parce que c'est déjà déployé":                                 {"= On a choisi Redis <- c'est déjà déployé"},
	"L'authentification n'est pas terminée. Bloqué par les clés API.":                {"! Bloqué par les clés API", "> L'authentification n'est pas terminée"},
	"Added the parser.\n\n```\n// TODO: fixed nothing, need to fail\n```\n2026-03-02 10:00:01 ERROR job failed": {"+ Added the parser"},
	"# Session\n## What we did\n- CSV export\n- Paging (not finished yet)\n## Decisions\n- **SQLite**: no server needed\n- Tabs\n  - Reason: gofmt\n" +
		"## Blockers\n- None\n## Next steps\n1. Fixed-width output\n2. Docs for\n   the importer\n- [x] Lint\n## Files Changed\n- fixed.go": {
		"+ CSV export", "+ Lint", "= SQLite <- no server needed", "= Tabs <- gofmt", "> Paging (not finished yet)", "> Fixed-width output", "> Docs for the importer",
	},
	"**Done:** parser\n**Blockers:** none\nTODO:\n* lexer": {"+ parser", "> lexer"},
}

func TestFromSummary(t *testing.T) {
	for summary, want := range summaryCases {
		for _, saved := range []string{summary, "\uFEFF" + strings.ReplaceAll(summary, "\n", " \r\n") + "\r\n"} {
			if got := itemLines(digest.FromSummary(saved)); !slices.Equal(got, want) {
				t.Errorf("%q\n got %q\nwant %q", saved, got, want)
				break
			}
		}
	}
}

func TestFinishes(t *testing.T) {
	for _, c := range []struct {
		done, step string
		want       bool
	}{
		{"Added pagination to the invoice export", "Paginate the invoice export", true},
		{"Wrote tests for the parser", "Add parser tests", true},
		{"Updated the documentation", "Update docs", true},
		{"Got the API keys", "Waiting on API keys", true},
		{"Écrit les tests du parseur", "Écrire les tests du parseur", true},
		{"Implemented resumable upload", "Implement resumable download", false},
		{"Started the CSV export", "Add CSV export", false},
		{"Added tests for CSV export", "Add CSV export", false},
		{"Added CSV export", "Add tests for CSV export", false},
		{"Added CSV export", "Add CSV export and update the docs", false},
		{"Added CSV export", "Add CSV and PDF export", false},
		{"Migrated table 1", "Migrate table 2", false},
	} {
		if got := digest.NewProgress(c.done).Finishes(c.step); got != c.want {
			t.Errorf("Finishes(%q, %q) = %v", c.done, c.step, got)
		}
	}
}

func FuzzFromSummary(f *testing.F) {
	for summary := range summaryCases {
		f.Add(summary)
	}
	f.Fuzz(func(t *testing.T, summary string) {
		items := digest.FromSummary(summary)
		source := strings.ReplaceAll(strings.ReplaceAll(summary, "*", ""), "~", "")
		for _, item := range slices.Concat(items.Accomplishments, items.Blockers, items.NextSteps) {
			for word := range strings.FieldsSeq(strings.NewReplacer("*", "", "~", "", "…", " ").Replace(item)) {
				if !strings.Contains(source, word) {
					t.Errorf("%q is invented", word)
				}
			}
		}
		digest.NewProgress(summary).Finishes(summary)
		digest.Instructions(summary)
		digest.Standing(strings.Split(summary, "\n"))
	})
}
