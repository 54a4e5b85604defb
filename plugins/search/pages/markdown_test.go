package pages

import (
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"- one\n- **two**":                            "<ul><li>one</li><li><strong>two</strong></li></ul>",
		"# Plan\n```go\na < b\n```":                   `<h4>Plan</h4><pre><code class="language-go">a &lt; b</code></pre>`,
		"<b onclick=x>hi</b> <!-- hidden -->":         "<p>&lt;b onclick=x&gt;hi&lt;/b&gt; &lt;!-- hidden --&gt;</p>",
		`C:\Users\me\.config &amp; &#x202e;`:          `<p>C:\Users\me\.config &amp;amp; &amp;#x202e;</p>`,
		"src/**/*.ts and __init__.py":                 "<p>src/**/*.ts and __init__.py</p>",
		"[x]: https://example.com":                    "<p>[x]: https://example.com</p>",
		"[docs](javascript:alert(1))":                 `<p>docs <span class="address">(javascript:alert(1))</span></p>`,
		`![a](https://example.com/a.png "<t>")`:       `<p>a <span class="address">(https://example.com/a.png &lt;t&gt;)</span></p>`,
		"[a.go](/src/a.go#L12) [b.go:3](/b.go:3)":     `<p><span class="file" title="/src/a.go#L12">a.go:12</span> <span class="file" title="/b.go:3">b.go:3</span></p>`,
		"[Run](/src/a.go)":                            `<p>Run <span class="address">(/src/a.go)</span></p>`,
		"Sizes:\n| a | b |\n|---|--:|\n| `x|y` | 2 |": `<p>Sizes:</p><table><tr><th>a</th><th class="right">b</th></tr><tr><td><code>x|y</code></td><td class="right">2</td></tr></table>`,
		"a | b\n--|--\n1 || surplus":                  "<table><tr><th>a</th><th>b</th></tr><tr><td>1</td><td></td><td>surplus</td></tr></table>",
		strings.Repeat(">", 5000):                     `<p class="plain">` + strings.Repeat("&gt;", 5000) + "</p>",
	} {
		if got := strings.ReplaceAll(string(markdown(source)), "\n", ""); got != want {
			t.Errorf("%q:\n got %s\nwant %s", source, got, want)
		}
	}
}

func FuzzMarkdownIsInert(f *testing.F) {
	for _, seed := range []string{
		"<script>x</script>\n\n<div>\n<img src=//a>", "```\"><img src=//a>\nx", `[a"b](/a"b "c")`, `[a"><b](</a"\><b>)`, "<https://a> ![![a](b)](c)",
		"> - | a |\n>   |---|\n>   | `<i>` \\", "|\n|-|\n|", "\t- a|\n\t-|-\n\t`", "7. <a\nhref=x>",
	} {
		f.Add(seed)
	}
	tags := strings.Fields("p br hr em strong code pre ul ol li blockquote h4 h5 h6 table tr th td span")
	f.Fuzz(func(t *testing.T, source string) {
		tokens := html.NewTokenizer(strings.NewReader(string(markdown(source))))
		for tokens.Next(); tokens.Err() != io.EOF; tokens.Next() { //nolint:errorlint // It is never wrapped.
			token := tokens.Token()
			if token.Type != html.TextToken && (token.Type == html.CommentToken || !slices.Contains(tags, token.Data)) ||
				slices.ContainsFunc(token.Attr, func(a html.Attribute) bool { return !slices.Contains([]string{"class", "title", "start"}, a.Key) }) {
				t.Fatalf("%q gives %s", source, token)
			}
		}
	})
}
