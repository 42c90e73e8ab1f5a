package app

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/install"
	"github.com/reins/reins/internal/host/process"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/scope"
)

// InstallOptions say where Reins goes. The default is the user's own settings.
type InstallOptions struct {
	Project bool     // this checkout's, to be committed
	Plugin  string   // the folder of a plugin marketplace
	Tools   []string // more MCP tool sets
	DryRun  bool
}

func (a *App) installs() install.Ledger { return install.Ledger{Path: a.statePath("installs.json")} }

// installedProgram is this binary, by its name on PATH if it has one there: that
// path survives a package manager's upgrade.
func installedProgram() string {
	self, _ := os.Executable()
	onPath, err := exec.LookPath("reins")
	if err != nil {
		return self
	}
	a, _ := os.Stat(self)
	if b, _ := os.Stat(onPath); os.SameFile(a, b) && filepath.IsAbs(onPath) {
		return onPath
	}
	return self
}

func (a *App) installTarget(ctx context.Context, client string, opts InstallOptions) (t install.Target, bound bool, err error) {
	var co checkout
	if opts.Plugin != "" {
		opts.Plugin, err = filepath.Abs(opts.Plugin)
	}
	if opts.Project {
		co, err = a.checkout(ctx, a.dir)
	}
	if err != nil {
		return t, false, err
	}
	project := ""
	if opts.Project {
		project = co.Root
	}
	t, err = install.Locate(client, project, opts.Plugin, a.getenv)
	return t, co.binding != nil, err
}

// Install puts Reins into a coding agent's settings.
func (a *App) Install(ctx context.Context, client string, opts InstallOptions) (install.Report, error) {
	if err := a.requirePerson("install Reins"); err != nil {
		return install.Report{}, err
	}
	t, bound, err := a.installTarget(ctx, client, opts)
	if err != nil {
		return install.Report{}, err
	}
	if bound {
		return install.Report{}, fault.New(fault.Conflict, "%s is bound, so Reins writes nothing into it", t.Project).Fix("Leave out --project.")
	}
	return a.installs().Install(t, install.Options{Program: installedProgram(), Tools: opts.Tools, DryRun: opts.DryRun})
}

// Uninstall takes Reins out of a coding agent's settings.
func (a *App) Uninstall(ctx context.Context, client string, opts InstallOptions) (install.Report, error) {
	if err := a.requirePerson("uninstall Reins"); err != nil {
		return install.Report{}, err
	}
	t, _, err := a.installTarget(ctx, client, opts)
	if err != nil {
		return install.Report{}, err
	}
	return a.installs().Uninstall(t, install.Options{Program: installedProgram(), DryRun: opts.DryRun})
}

// UninstallAll undoes every install that was made from here, and any other in
// the user's own settings. One that fails does not hold up the rest.
func (a *App) UninstallAll(dryRun bool) ([]install.Report, error) {
	if err := a.requirePerson("uninstall Reins"); err != nil {
		return nil, err
	}
	targets, err := a.installs().Targets()
	if err != nil {
		return nil, err
	}
	for _, client := range install.Clients() {
		if t, err := install.Locate(client, "", "", a.getenv); err == nil && !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	reports := []install.Report{}
	for _, t := range targets {
		report, failed := a.installs().Uninstall(t, install.Options{Program: installedProgram(), DryRun: dryRun})
		if err = errors.Join(err, failed); len(report.Changes) > 0 {
			reports = append(reports, report)
		}
	}
	return reports, err
}

// diagnoseInstalls fires the installed hook of one client, or of each.
func (a *App) diagnoseInstalls(ctx context.Context, only string) (all []Diagnosis) {
	for _, client := range install.Clients() {
		user, err := install.Locate(client, "", "", a.getenv)
		if err != nil || !user.Hooked() || only != "" && only != client {
			continue
		}
		targets := []install.Target{user}
		if team, _, err := a.installTarget(ctx, client, InstallOptions{Project: true}); err == nil {
			targets = append(targets, team)
		}
		for _, t := range targets {
			command, err := a.installs().HookCommand(t, user, installedProgram())
			if command == "" && err == nil {
				continue
			}
			detail := client + ", for you: "
			if t.Project != "" {
				detail = client + ", for this project: "
			}
			switch {
			case err != nil:
			case a.insideRun():
				detail += "installed, but not tried inside a run"
			case a.pausedHere(ctx, a.dir):
				detail += "paused until `reins resume`"
			default:
				detail, err = detail+"the hook fires", a.fireHook(ctx, client, command)
				if last := a.lastHook(client); !last.IsZero() {
					detail += ", and a session last used it on " + last.Format("2006-01-02 15:04")
				}
			}
			all = append(all, diagnose("hooks", detail, err))
		}
	}
	return all
}

// diagnosePlugins checks the memory plugin of one host, or of each that has it.
func (a *App) diagnosePlugins(only string) (all []Diagnosis) {
	for _, client := range install.Clients() {
		t, err := install.Locate(client, "", "", a.getenv)
		if err != nil || !t.Hosts() || only != "" && only != client {
			continue
		}
		if has, err := a.installs().HasPlugin(t, installedProgram()); has || err != nil {
			all = append(all, diagnose("plugin", client+": the memory plugin is installed and up to date", err))
		}
	}
	return all
}

// fireHook runs an installed command as its client would, with a tool call that
// Reins always refuses.
func (a *App) fireHook(ctx context.Context, client, command string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	payload, err := json.Marshal(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": "doctor-" + scope.NewID(), "cwd": a.dir, "permission_mode": "dontAsk",
		"tool_name": "Bash", "tool_input": map[string]string{"command": "reins approve x"},
	})
	if err != nil {
		return err
	}
	var answer, complaint strings.Builder
	// Not through process.Run: under its keeper, a hook takes itself for part of a run.
	sh := process.Shell(command)
	cmd := exec.CommandContext(ctx, sh.Path, sh.Args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = a.dir, a.ownEnviron(), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(payload), &answer, &complaint
	if err := cmd.Run(); err != nil {
		complaint.WriteString(err.Error())
	}
	if gjson.Get(answer.String(), "hookSpecificOutput.permissionDecision").Str == "deny" {
		return nil
	}
	return fault.New(install.Inactive, "the hook `%s` did not refuse a test call; it said %q", command, text.Line(complaint.String()+answer.String(), 200)).
		Fix("Put reins on PATH, and run `reins install %s` again.", client)
}
