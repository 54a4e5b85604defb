package setup

import "testing"

func TestStatusCountsThePluginAndTheBundle(t *testing.T) {
	const on, off = `{"enabledPlugins": {"carryover@carryover": true}}`, `{"enabledPlugins": {"carryover@carryover": false}}`
	const user, project, personal = "user/.claude/settings.json", "work/.claude/settings.json", "work/.claude/settings.local.json"
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"on for the user":        {map[string]string{user: on, project: "{}"}, "claude-code"},
		"saved on Windows":       {map[string]string{project: "\uFEFF" + on + "\r\n"}, "claude-code"},
		"off for the project":    {map[string]string{user: on, project: off}, "clients"},
		"on again for one alone": {map[string]string{project: off, personal: on}, "claude-code"},
		"another plugin":         {map[string]string{user: `{"enabledPlugins": {"other@carryover": true}}`}, "clients"},
		"the bundle":             {map[string]string{"user/.config/Claude/Claude Extensions/local.mcpb.carryover.carryover/": ""}, "claude-desktop"},
		"another bundle":         {map[string]string{"user/.config/Claude/Claude Extensions/local.mcpb.some.other/": ""}, "clients"},
	} {
		m := machine(t)
		put(t, m, test.files)
		if got := m.Status(); len(got) != 1 || got[0].Subject != test.want || (got[0].Cure != "") != (test.want == "clients") {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
