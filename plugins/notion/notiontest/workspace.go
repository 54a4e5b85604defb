package notiontest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Block is a stored block.
type Block struct {
	ID, Type string
	// Text is the words of the rich text, of the cells with tabs between them, or of an image's caption.
	Text     string
	Children []Block
}

// Row is a page in a database.
type Row struct {
	ID string
	// Values holds each written column as text: words, a day, names, "true" or "false".
	Values map[string]string
}

// node is a page or a block.
type node struct {
	id, kind string
	body     object
	children []*node
}

type source struct {
	id, name string
	columns  map[string]string
	rows     []Row
}

// CloserColumns is the schema that users of MCP Session Closer have.
func CloserColumns() map[string]string {
	return map[string]string{
		"Session Title": "title", "Date": "date", "Project": "select", "Complete": "checkbox", "Follow-up Required": "checkbox",
		"Accomplishments": "rich_text", "Next Steps": "rich_text", "Blockers": "rich_text", "Decisions Made": "rich_text", "Files Changed": "rich_text",
	}
}

// AddPage makes an empty page and returns its id.
func (s *Server) AddPage() string { return s.AddPageAs(newID()) }

// AddPageAs is AddPage for a page with that dashed id.
func (s *Server) AddPageAs(id string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nodes[id] = &node{id: id, kind: "page"}
	return id
}

// AddDatabase makes a database and returns its id. Each schema, of types by
// column name, makes a data source. A select or status has the option "Development".
func (s *Server) AddDatabase(schemas ...map[string]string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := newID()
	for i, columns := range schemas {
		added := &source{id: newID(), name: fmt.Sprint("Source ", i+1), columns: maps.Clone(columns)}
		s.sources[added.id], s.databases[id] = added, append(s.databases[id], added)
	}
	return id
}

// Rows returns a database's pages, oldest first.
func (s *Server) Rows(database string) []Row {
	s.mu.Lock()
	defer s.mu.Unlock()
	var rows []Row
	for _, source := range s.databases[database] {
		rows = append(rows, source.rows...)
	}
	return rows
}

// Blocks returns the content of a page.
func (s *Server) Blocks(page string) []Block {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.nodes[dashed(page)].blocks()
}

// Lines returns the text of every block of a page, in reading order.
func (s *Server) Lines(page string) []string { return lines(s.Blocks(page)) }

// Delete removes one of a page's top blocks, as a person would.
func (s *Server) Delete(page, block string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nodes[page].children = slices.DeleteFunc(s.nodes[page].children, func(n *node) bool { return n.id == block })
	delete(s.nodes, block)
}

func lines(blocks []Block) []string {
	var all []string
	for _, block := range blocks {
		all = append(append(all, block.Text), lines(block.Children)...)
	}
	return all
}

func (n *node) blocks() []Block {
	var blocks []Block
	for _, child := range n.children {
		var texts []string
		for _, text := range append([]any{child.body["rich_text"]}, asList(child.body["cells"])...) {
			if text != nil {
				texts = append(texts, words(text))
			}
		}
		if child.kind == "image" {
			texts = append(texts, words(child.body["caption"]))
		}
		blocks = append(blocks, Block{child.id, child.kind, strings.Join(texts, "\t"), child.blocks()})
	}
	return blocks
}

func (s *Server) newNode(kind string, body object) *node {
	n := &node{id: newID(), kind: kind, body: body}
	s.nodes[n.id] = n
	return n
}

// store adds valid blocks to a parent, and returns the top ones.
func (s *Server) store(parent *node, children any) []*node {
	start := len(parent.children)
	for _, block := range asList(children) {
		kind := typeOf(asObject(block))
		child := s.newNode(kind, asObject(asObject(block)[kind]))
		s.store(child, child.body["children"])
		delete(child.body, "children")
		parent.children = append(parent.children, child)
	}
	return parent.children[start:]
}

// shown is a block as replies have it.
func (n *node) shown() object {
	body := maps.Clone(n.body)
	for _, key := range []string{"rich_text", "caption"} {
		if body[key] != nil {
			body[key] = shownText(body[key])
		}
	}
	if body["cells"] != nil {
		var cells [][]shownItem
		for _, cell := range asList(body["cells"]) {
			cells = append(cells, shownText(cell))
		}
		body["cells"] = cells
	}
	return object{"object": "block", "id": n.id, "type": n.kind, n.kind: body, "has_children": len(n.children) > 0, "in_trash": false}
}

type shownItem struct {
	Type string `json:"type"`
	Text struct {
		Content string  `json:"content"`
		Link    *string `json:"link"`
	} `json:"text"`
	Plain string `json:"plain_text"`
}

// shownText merges all items, as a client cannot count on their bounds.
func shownText(text any) []shownItem {
	item := shownItem{Type: "text", Plain: words(text)}
	if item.Text.Content = item.Plain; item.Plain == "" {
		return []shownItem{}
	}
	return []shownItem{item}
}

func words(text any) string {
	var all strings.Builder
	for _, item := range asList(text) {
		all.WriteString(asString(asObject(asObject(item)["text"])["content"]))
	}
	return all.String()
}

func newID() string {
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", rand.Uint32(), rand.Uint64()>>16)
}

// dashed returns "" for what is not an id.
func dashed(id string) string {
	id = strings.ToLower(strings.ReplaceAll(id, "-", ""))
	if len(id) != 32 || strings.Trim(id, "0123456789abcdef") != "" {
		return ""
	}
	return strings.Join([]string{id[:8], id[8:12], id[12:16], id[16:20], id[20:]}, "-")
}
