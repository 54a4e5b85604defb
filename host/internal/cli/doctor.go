package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/carryover/carryover/host/internal/config"
	"github.com/carryover/carryover/host/internal/outbox"
	"github.com/carryover/carryover/host/internal/profile"
	"github.com/carryover/carryover/host/internal/registry"
	"github.com/carryover/carryover/host/internal/setup"
	"github.com/carryover/carryover/host/internal/version"
	"github.com/carryover/carryover/sdk"
	"github.com/carryover/carryover/sdk/page"
)

type checkReport struct {
	Subject string `json:"subject"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail"`
	Cure    string `json:"cure,omitempty"`
}

func (a *app) doctor(ctx context.Context, _ []string) error {
	return a.printFindings(examine(ctx, a.opened))
}

// printFindings fails if any finding is a problem.
func (a *app) printFindings(findings []sdk.Finding) error {
	report := struct {
		OK      bool          `json:"ok"`
		Version string        `json:"version"`
		Checks  []checkReport `json:"checks"`
	}{OK: true, Version: version.String()}
	var p page.Page
	for _, f := range findings {
		report.Checks = append(report.Checks, checkReport{Subject: f.Subject, OK: f.Cure == "", Detail: f.Detail, Cure: f.Cure})
		if f.Cure == "" {
			p.Item(page.Good("ok       "), page.Strong(f.Subject+":"), page.Plain(" "+f.Detail))
		} else {
			report.OK = false
			p.Item(page.Bad("PROBLEM  "), page.Strong(f.Subject+":"), page.Plain(" "+f.Detail))
			p.Item(page.Caution("         fix: "), page.Plain(f.Cure))
		}
	}
	a.printEither(report, &p)
	if !report.OK {
		return errReported
	}
	return nil
}

func examine(ctx context.Context, offered *registry.Registry) []sdk.Finding {
	place := offered.Locate(person)
	findings := []sdk.Finding{examineHome(offered.Home), {Subject: "workspace", Detail: place.Workspace}}
	if place.Problem != nil {
		findings[1] = finding("workspace", place.Problem.Error(), "run this in a project")
	}
	if offered.Usable("sessions", place.Workspace) == nil {
		findings = append(findings, sdk.Finding{Subject: "profile", Detail: profile.Describe(place.Settings)})
	}
	for _, problem := range place.Settings.Problems {
		findings = append(findings, finding("settings", problem.Message, "correct it; `carryover config` lists every setting"))
	}
	if file, _ := config.FileIn(offered.Home, config.UserFile); len(place.Settings.Problems) == 0 {
		findings = append(findings, sdk.Finding{Subject: "settings", Detail: "no problems; your own settings file is " + file})
	}
	for _, dir := range place.Settings.PluginDirs() {
		if _, err := os.ReadDir(dir); err != nil {
			findings = append(findings, sdk.Finding{Subject: "plugin folder", Detail: err.Error(), Cure: "correct plugin_dirs"})
		}
	}
	for _, plugin := range offered.Plugins() {
		subject := "plugin " + plugin.Name
		if report := reportOn(plugin, offered, place); report.Status == "broken" {
			findings = append(findings, finding(subject, plugin.Err.Error(), "install it again, or switch it off with plugins."+plugin.Name+".enabled: false"))
		} else {
			detail := append([]string{report.Status + ", " + report.Program}, report.Notes...)
			findings = append(findings, sdk.Finding{Subject: subject, Detail: strings.Join(detail, "; ")})
		}
		own, err := offered.Check(ctx, plugin, place)
		if findings = append(findings, own...); err != nil {
			findings = append(findings, finding(subject, err.Error(), "tell the plugin's author"))
		}
	}
	for _, stray := range offered.Strays() {
		findings = append(findings, finding("plugin folder", stray.Reason, ""))
	}
	if machine, err := setup.ThisMachine(place.Workspace, offered.Home); err != nil {
		findings = append(findings, finding("clients", err.Error(), "set HOME"))
	} else {
		machine.Needs = needsOf(offered)
		findings = append(findings, machine.Status()...)
	}
	return append(findings, examineOutbox(offered.Outbox)...)
}

// finding splits a message of the usual form "problem; fix". Any other gets the general fix.
func finding(subject, message, generalFix string) sdk.Finding {
	if i := strings.LastIndex(message, "; "); i >= 0 {
		return sdk.Finding{Subject: subject, Detail: message[:i], Cure: message[i+2:]}
	}
	return sdk.Finding{Subject: subject, Detail: message, Cure: generalFix}
}

func examineHome(home string) sdk.Finding {
	err := os.MkdirAll(home, 0o700)
	if err == nil {
		var probe string
		if probe, err = os.MkdirTemp(home, "probe"); err == nil {
			err = os.Remove(probe)
		}
	}
	if err != nil {
		return sdk.Finding{Subject: "home", Detail: err.Error(), Cure: "make " + home + " a writable folder, or set CARRYOVER_HOME to one"}
	}
	return sdk.Finding{Subject: "home", Detail: home}
}

func examineOutbox(box *outbox.Outbox) []sdk.Finding {
	var findings []sdk.Finding
	queued, lastError := 0, ""
	for _, waiting := range box.List() {
		if waiting.Status == outbox.Failed {
			findings = append(findings, sdk.Finding{
				Subject: "outbox", Detail: fmt.Sprintf("%s failed for %s: %s", waiting.ID, waiting.Sink, waiting.Error),
				Cure: fmt.Sprintf("fix that and run `carryover outbox retry %s`, with --retarget if you changed where it goes, or drop it", waiting.ID),
			})
			continue
		}
		if queued++; waiting.Error != "" {
			lastError = ": " + waiting.Error
		}
	}
	if queued > 0 {
		findings = append(findings, sdk.Finding{Subject: "outbox", Detail: fmt.Sprintf("%d queued%s", queued, lastError), Cure: "run `carryover outbox flush`"})
	}
	if len(findings) == 0 {
		return []sdk.Finding{{Subject: "outbox", Detail: "empty"}}
	}
	return findings
}
