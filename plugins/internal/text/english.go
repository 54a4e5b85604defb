package text

import (
	"strings"
	"sync"
)

// Common reports whether a folded word only holds an English sentence together.
func Common(word string) bool { return common()[word] }

var common = sync.OnceValue(func() Set {
	return SetOf(`
		a about after again against all also am an and any are as at be because been before being between both but by
		can could did do does doing done during each either else ever for from had has have having he her here hers
		herself him himself his how i if in into is it its itself just many may me might more most much must my myself
		no nor not of off on once only onto or other our ours ourselves out over own same shall she should so some such
		than that the their theirs them themselves then there these they this those through to too toward towards under
		until up upon us very was we were what when where whether which while who whom whose why will with within would
		you your yours yourself`)
})

// irregular maps the forms that no stemmer reaches to their base. Forms that are
// mostly another word, such as "left" and "bit", are not listed.
var irregular = sync.OnceValue(func() map[string]string {
	bases := map[string]string{}
	for group := range strings.SplitSeq(`
		add added adding, arise arose arisen, awake awoke, become became, begin began begun, bend bent, bind bound, blow blew blown,
		break broke broken, bring brought, build built, burn burnt, buy bought, catch caught, choose chose chosen,
		come came, deal dealt, dig dug, draw drew drawn, dream dreamt, drink drank drunk, drive drove driven,
		eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
		forbid forbade forbidden, forget forgot forgotten, forgive forgave forgiven, freeze froze frozen,
		get got gotten, give gave given, go went gone goes, grow grew grown, hang hung, hear heard, hide hid hidden,
		hold held, keep kept, know knew known, lead led, learn learnt, lend lent, lose lost, make made, mean meant,
		meet met, override overrode overridden, overwrite overwrote overwritten, pay paid, rebuild rebuilt,
		rewrite rewrote rewritten, ride rode ridden, ring rang, rise risen, run ran, say said, see saw seen,
		seek sought, sell sold, send sent, shake shook shaken, shoot shot, show shown, shrink shrank shrunk,
		sing sang sung, sink sank sunk, sit sat, sleep slept, speak spoke spoken, spend spent, spin spun,
		stand stood, steal stole stolen, stick stuck, strike struck, sweep swept, swim swam swum, take took taken,
		teach taught, tear tore torn, tell told, think thought, throw threw thrown, understand understood,
		undo undid undone, wake woke woken, wear wore worn, win won, withdraw withdrew withdrawn, write wrote written,
		analysis analyses, child children, criterion criteria, foot feet, half halves, index indices, knife knives,
		man men, matrix matrices, mouse mice, person people, shelf shelves, tooth teeth, vertex vertices,
		wife wives, woman women`, ",") {
		forms := strings.Fields(group)
		for _, form := range forms[1:] {
			bases[form] = forms[0]
		}
	}
	return bases
})
