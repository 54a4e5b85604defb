package blocks

import (
	"slices"
	"strings"
)

const plainText = "plain text"

// languages are all that Notion accepts.
var languages = []string{
	"abap", "abc", "agda", "arduino", "ascii art", "assembly", "bash", "basic", "bnf", "c", "c#", "c++", "clojure",
	"coffeescript", "coq", "css", "dart", "dhall", "diff", "docker", "ebnf", "elixir", "elm", "erlang", "f#", "flow",
	"fortran", "gherkin", "glsl", "go", "graphql", "groovy", "haskell", "hcl", "html", "idris", "java", "javascript",
	"json", "julia", "kotlin", "latex", "less", "lisp", "livescript", "llvm ir", "lua", "makefile", "markdown",
	"markup", "matlab", "mathematica", "mermaid", "nix", "notion formula", "objective-c", "ocaml", "pascal", "perl",
	"php", plainText, "powershell", "prolog", "protobuf", "purescript", "python", "r", "racket", "reason", "ruby",
	"rust", "sass", "scala", "scheme", "scss", "shell", "smalltalk", "solidity", "sql", "swift", "toml", "typescript",
	"vb.net", "verilog", "vhdl", "visual basic", "webassembly", "xml", "yaml", "java/c/c++/c#",
}

var aliases = map[string]string{
	"": plainText, "text": plainText, "txt": plainText, "plain": plainText, "plaintext": plainText, "none": plainText,
	"js": "javascript", "jsx": "javascript", "mjs": "javascript", "cjs": "javascript", "node": "javascript",
	"ts": "typescript", "tsx": "typescript", "mts": "typescript", "cts": "typescript", "coffee": "coffeescript",
	"sh": "shell", "zsh": "shell", "fish": "shell", "console": "shell", "shell-session": "shell", "terminal": "shell",
	"ps1": "powershell", "pwsh": "powershell", "py": "python", "python3": "python", "rb": "ruby", "pl": "perl",
	"golang": "go", "rs": "rust", "kt": "kotlin", "kts": "kotlin", "gradle": "groovy", "jl": "julia",
	"h": "c", "cpp": "c++", "cc": "c++", "cxx": "c++", "hpp": "c++", "cs": "c#", "csharp": "c#", "fs": "f#", "fsharp": "f#",
	"objc": "objective-c", "objectivec": "objective-c", "vb": "visual basic", "vba": "visual basic", "vbnet": "vb.net",
	"ex": "elixir", "exs": "elixir", "erl": "erlang", "hs": "haskell", "ml": "ocaml", "clj": "clojure", "elisp": "lisp",
	"asm": "assembly", "nasm": "assembly", "llvm": "llvm ir", "wasm": "webassembly", "wat": "webassembly", "sol": "solidity",
	"jsonc": "json", "json5": "json", "jsonl": "json", "yml": "yaml", "md": "markdown", "mdx": "markdown", "tex": "latex",
	"htm": "html", "vue": "html", "svelte": "html", "svg": "xml", "gql": "graphql", "proto": "protobuf",
	"dockerfile": "docker", "make": "makefile", "tf": "hcl", "terraform": "hcl", "patch": "diff", "cucumber": "gherkin",
	"psql": "sql", "postgres": "sql", "postgresql": "sql", "mysql": "sql", "sqlite": "sql",
}

// languageOf reads a fence's info string, and reports whether the language says all of it.
func languageOf(info string) (language string, exact bool) {
	info = strings.ToLower(strings.TrimSpace(info))
	word := info
	if end := strings.IndexAny(info, " \t,:{"); end >= 0 && !slices.Contains(languages, info) {
		word = info[:end]
	}
	if slices.Contains(languages, word) {
		return word, word == info
	}
	if language, ok := aliases[word]; ok {
		return language, word == info
	}
	return plainText, false
}
