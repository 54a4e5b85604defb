// Package blocks turns Markdown into Notion's blocks, and blocks into a plan of
// requests that are each within all of Notion's limits. No text is dropped:
// what Notion cannot hold stays as visible text.
package blocks

import (
	"encoding/json"
	"strings"
)

// The types of block that Convert makes.
const (
	Paragraph = "paragraph"
	Heading1  = "heading_1"
	Heading2  = "heading_2"
	Heading3  = "heading_3"
	Heading4  = "heading_4"
	Bullet    = "bulleted_list_item"
	Numbered  = "numbered_list_item"
	Task      = "to_do"
	Quote     = "quote"
	Code      = "code"
	Divider   = "divider"
	Image     = "image"
	Table     = "table"
	TableRow  = "table_row"
)

// Block is one block, with those nested in it.
type Block struct {
	Type string
	Body
}

// Body is what a block holds. Each type uses a few of the fields, and Notion
// refuses the others, so all are left out when unset.
type Body struct {
	Text     RichText   `json:"rich_text,omitzero"`
	Checked  bool       `json:"checked,omitempty"`
	Language string     `json:"language,omitempty"`
	Source   string     `json:"type,omitempty"`
	External Link       `json:"external,omitzero"`
	Caption  RichText   `json:"caption,omitempty"`
	Width    int        `json:"table_width,omitempty"`
	Header   bool       `json:"has_column_header,omitempty"`
	Cells    []RichText `json:"cells,omitempty"`
	Children []Block    `json:"-"`
}

// MarshalJSON puts the body under the type's name, as Notion wants it.
func (b Block) MarshalJSON() ([]byte, error) { return json.Marshal(b.wire()) }

// wire converts the children too, as the encoder would scan their JSON again at each level.
func (b Block) wire() map[string]any {
	body := struct {
		Body
		Children []map[string]any `json:"children,omitempty"`
	}{Body: b.Body}
	for _, child := range b.Children {
		body.Children = append(body.Children, child.wire())
	}
	return map[string]any{"type": b.Type, b.Type: body}
}

// Plain is the block's own text, without that of its children.
func (b Body) Plain() string {
	var all strings.Builder
	all.WriteString(b.Text.Plain())
	for i, cell := range b.Cells {
		if i > 0 {
			all.WriteString(" | ")
		}
		all.WriteString(cell.Plain())
	}
	all.WriteString(b.Caption.Plain())
	return all.String()
}

// ownSize is the length of the block's JSON without its children.
func (b Block) ownSize() int { return encodedSize(b.Body) + 2*len(b.Type) + len(`{"":,"type":""}`) }

func encodedSize(value any) int {
	encoded, _ := json.Marshal(value) // this package's types always encode
	return len(encoded)
}
