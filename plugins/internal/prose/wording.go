package prose

import (
	"strings"

	"github.com/carryover/carryover/plugins/internal/lazy"
)

const (
	// speaker is what may stand before the verb that opens a clause.
	speaker = `(?i)^(?:(?:today|(?:in )?this session|also|then|finally|so|ok|okay),? )?(?:(?:I|we)(?:['’]ve| have)? |j['’]ai |on a |nous avons )?(?:also |then |finally |successfully |just )?`
	// wordEnd is \b for words with accents.
	wordEnd = `(?:[ ,:]|\.?$)`
)

// The opening words of a clause may say which list it belongs in. Each pattern has one
// anchor before all its alternatives, or it would be tried at every position.
var (
	reportsWork = lazy.Pattern(speaker + `(?:added|addressed|adjusted|built|bumped|changed|cleaned|closed|committed|completed|configured|` +
		`converted|corrected|created|debugged|deleted|deployed|designed|disabled|documented|drafted|dropped|edited|enabled|extended|extracted|` +
		`finished|fixed|generated|got|hardened|implemented|improved|installed|integrated|introduced|made|merged|migrated|modified|moved|` +
		`optimi[sz]ed|patched|polished|ported|published|pushed|ran|rebuilt|redesigned|reduced|refactored|released|removed|renamed|repaired|` +
		`replaced|resolved|restored|reverted|reviewed|reworked|rewrote|set up|shipped|simplified|solved|sped up|split|switched|tested|` +
		`translated|tuned|updated|upgraded|verified|wired|wrote|` +
		`ajouté|corrigé|créé|déployé|écrit|implémenté|mis à jour|modifié|refait|renommé|supprimé|terminé)` + wordEnd)
	reportsNoWork = lazy.Pattern(speaker + `(?:\w+ (?:no|nothing)|ran (?:out of|into))` + wordEnd)
	reportsChoice = lazy.Pattern(`^(?:` + speaker + `(?:(?:chose|chosen|decided|opted|went with|settled on|agreed (?:to|on|that)|choisi|décidé|opté) |` +
		`(?:let['’]s |(?:I|we)['’]ll |(?:I|we) will )?(?:use|go with|going with|picked|kept|switch(?:ed)? to) .+ (?:because|instead of|rather than) )|` +
		`(?i)^(?:since|because) [^,]+, (?:I|we) (?:chose|decided|opted|went with) )`)
	reportsBlock = lazy.Pattern(`(?i)^(?:(?:I|we)(?:['’]m|['’]re| am| are)? )?(?:still |currently )?` +
		`(?:blocked|stuck|got stuck|waiting (?:on|for)|could not|couldn['’]t|cannot|can['’]t|unable to|failed to|bloqué|en attente)` + wordEnd)
	stepLead = lazy.Pattern(`(?i)^(?:(?:(?:next|tomorrow|then),? )?(?:(?:I|we) )?(?:still |also )?need to |(?:next|tomorrow),? (?:I|we)(?:['’]ll| will) |(?:the )?next (?:session should|step is to) |il reste à )`)
	begun    = lazy.Pattern(speaker + `(?:started|began|wip|didn['’]t get to|did not get to|haven['’]t|have not|still needs?)` + wordEnd)
)

// A clause with one of these phrases says what state its subject is in.
var (
	broken     = lazy.Pattern(`(?i)\b(?:still (?:fails?|failing|broken|crashes)|(?:is|are) (?:failing|broken|blocked)|(?:doesn['’]t|does not) work)\b|ne (?:marche|fonctionne) pas`)
	unfinished = lazy.Pattern(`(?i)(?:\bnot|n['’]t) (?:yet )?(?:finished|done|implemented|complete|started)\b|\b(?:is|are|still) (?:in progress|unfinished|to do)\b|\bremains? to be done\b|\b(?:is|are) still needed\b|n['’]est pas (?:terminé|fini)`)
	finished   = lazy.Pattern(`(?i)\b(?:is|are) (?:now )?(?:done|finished|complete|fixed|implemented)\.?$|\bnow works\b`)
	// supposed marks a clause that does not say how things are.
	supposed = lazy.Pattern(`(?i)\b(?:if|when|whether|unless|once|until|make sure|ensure)\b`)
	// inVain marks a sentence that says that the work did not help.
	inVain = lazy.Pattern(`(?i)\b(?:didn['’]t|did not) (?:help|work)\b`)
)

// taskVerb starts one of several steps after a label.
var taskVerb = lazy.Pattern(`(?i)^(?:add|build|check|create|deploy|document|finish|fix|implement|merge|migrate|publish|release|remove|review|run|ship|tag|test|update|wire|write) `)

func opening(clause string) list {
	switch {
	case reportsChoice().MatchString(clause):
		return decisions
	case reportsBlock().MatchString(clause):
		return blockers
	case stepLead().MatchString(clause), begun().MatchString(clause):
		return steps
	case reportsWork().MatchString(clause) && !reportsNoWork().MatchString(clause):
		return done
	}
	return unplaced
}

func place(clause string) list {
	switch found := opening(clause); {
	case found == done && unfinished().MatchString(clause):
		return steps
	case found != unplaced || supposed().MatchString(clause):
		return found
	case broken().MatchString(clause):
		return blockers
	case unfinished().MatchString(clause):
		return steps
	case finished().MatchString(clause):
		return done
	}
	return unplaced
}

var rule = lazy.Pattern(`(?i)^(?:(?:please|and|but|also|important:|remember[:,]?) )*(?:always|never|from now on|do not|don['’]t|toujours|ne jamais) `)

// isRule reports whether a sentence is an order that opens with "always", "never" or "do not".
func isRule(sentence string) bool {
	return rule().MatchString(sentence) && !strings.HasSuffix(sentence, "?") && !notAnOrder().MatchString(sentence)
}

var notAnOrder = lazy.Pattern(`(?i)^(?:never (?:mind|got|\w+[^e]ed)|do(?: not|n['’]t) (?:know|think|worry|understand|see|care))\b`)

var (
	reasonFirst = lazy.Pattern(`(?i)^(?:since|because) ([^,]+), (.+)$`)
	reasonMarks = lazy.Pattern(`(?i)[.,;]? \(?(?:because|since|parce qu[e'’]|car |(?:reason|rationale|why):) ?`)
	reasonAside = lazy.Pattern(`(?i),? (to (?:avoid|keep|allow|prevent|reduce|save|simplify)\b.+|so that .+|for (?:better|its|simplicity|speed|performance)\b.*)$|(?::| [-–—]) (.+)$`)
)

// Reason splits a decision into the choice and its reason, which is empty if the wording marks none.
func Reason(decision string) (choice, reason string) {
	decision = strings.TrimSpace(decision)
	if len(decision) > longestSentence {
		return decision, ""
	}
	if match := reasonFirst().FindStringSubmatch(decision); match != nil {
		return match[2], match[1]
	}
	if at := reasonMarks().FindStringIndex(decision); at != nil && at[1] < len(decision) {
		reason = decision[at[1]:]
		if strings.Contains(decision[at[0]:at[1]], "(") {
			reason = strings.Replace(reason, ")", "", 1)
		}
		return decision[:at[0]], strings.TrimSuffix(reason, ".")
	}
	if match := reasonAside().FindStringSubmatch(decision); match != nil && len(match[0]) < len(decision) {
		return strings.TrimSuffix(decision, match[0]), strings.TrimSuffix(match[1]+match[2], ".")
	}
	return decision, ""
}
