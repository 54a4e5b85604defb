package mcpserver

import (
	"net/url"
	"strings"
)

// givenURIKey holds the URI as the client wrote it, which the reply must repeat.
type givenURIKey struct{}

// escapeLastVariable corrects a URI whose last variable was filled in without
// escaping, as in notes://note/plans/Next week, which no template would match.
func (c *connection) escapeLastVariable(uri string) string {
	escaped := uri
	for _, resource := range c.registry.Resources() {
		if resource.GetUri() == uri {
			return uri
		}
		prefix, variable, isTemplate := strings.Cut(resource.GetUri(), "{")
		value, matches := strings.CutPrefix(uri, prefix)
		if isTemplate && matches && strings.IndexAny(variable, "+#./;?&,}") == len(variable)-1 {
			if decoded, err := url.PathUnescape(value); err == nil {
				value = decoded
			}
			escaped = prefix + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
	}
	return escaped
}
