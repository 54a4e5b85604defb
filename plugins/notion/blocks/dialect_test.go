package blocks

import "testing"

func TestTextArrivesAsTyped(t *testing.T) {
	everywhere := []string{
		"Workers: 2~4, queue: 100~200.", "An ~odd~~ pair.", "From ~/a to ~/b~", "About ~5 ms, or~10~",
		"See pkg/__init__.py and __main__.py", "Set __name__ in __pycache__/ and __tests__", "Call __enter__() in _private_.go",
		"Lint src/**/*.go and test/**/*.go.", "Ignore **/*.ts, **/node_modules/** and *.log, build*", "Match */a/* or test/*spec*",
		"2*3*4 = 24", "a*b + c*d, x**2 + y**2", "(a+b)*c*(d)", "$5*3 and $10*2, or $x_1$ and $y_2$", "f(*args, **kwargs)",
		"pow(a,**b) c**", "f(a, **b) + g(*c, d) is x* or y**",
	}
	inSessions := []string{
		`C:\Users\_me\.config and \\server\share\`, `Match \d+\.\d+ and \*`, "Write &amp; and &lt; for <br>", "<div> is a tag", "<!-- a note",
		"Call handlers[i](x) and ![x](y)", "[1]: the first", "Rename __old__ to _new_, *not* ~~that~~", ">= 5 is enough", "dir\\\nnext",
		"It`s in Ann`s branch", "+ 5 ms slower", "Open [id](tab)/page.tsx",
	}
	for dialect, texts := range map[Dialect][]string{Document: everywhere, Typed: append(inSessions, everywhere...)} {
		for _, text := range texts {
			if got, _ := dialect.Convert(text); outline(got) != "paragraph:"+text {
				t.Errorf("dialect %d: %q became %q", dialect, text, outline(got))
			}
		}
	}
}

func TestWhatIsMeantAsFormattingStillIs(t *testing.T) {
	for _, test := range []struct {
		dialect    Dialect
		text, want string
	}{
		{Document, "**a**/**b**, (*c*), __d__. ~~e~~ **/api** _f_", "paragraph:«B a»/«B b», («I c»), «B d». «S e» «B /api» «I f»"},
		{Document, "f(**a**, *b*) (**c, d**)", "paragraph:f(«B a», «I b») («B c, d»)"},
		{Document, "这是**重点**内容", "paragraph:这是«B 重点»内容"},
		{Typed, "## Done\n\n**Note:** `a*b`\n\n- # of retries\n- > 5 ms\n- [x] it", "heading_2:Done; paragraph:«B Note:» «C a*b»; bulleted:# of retries; bulleted:> 5 ms; to_do[x]:it"},
		{Typed, "> said\n>\n> twice", "quote:said{paragraph:twice}"},
		{Typed, "See [PR_1](https://example.com/a_(b)), **[c](http://example.com)**.", "paragraph:See «https://example.com/a_(b) PR_1», «Bhttp://example.com c»."},
		{Typed, "- 1) a 2) b\n- + 5\n- ~~~\n- c\n  - d\n+ e\n- f", "bulleted:1) a 2) b; bulleted:+ 5; bulleted:~~~; bulleted:c{bulleted:d\n+ e}; bulleted:f"},
		{Plain, "2~4, 6~8", "paragraph:2«S 4, 6»8"},
	} {
		if got, _ := test.dialect.Convert(test.text); outline(got) != test.want {
			t.Errorf("%q became %q", test.text, outline(got))
		}
	}
}
