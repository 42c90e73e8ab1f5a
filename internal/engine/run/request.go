package run

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/route"
	"github.com/reins/reins/internal/host/disk"
)

const (
	maxTask   = 1 << 20
	maxSchema = 64 << 10
	// MaxRepairs is the most times that a failed check is handed back.
	MaxRepairs = 20
)

// normalize fills in the defaults of a request, and refuses one that is
// malformed whatever the harness or the workspace.
func (e *Engine) normalize(req harness.Request) (harness.Request, error) {
	req.Harness = strings.ToLower(cmp.Or(req.Harness, route.Auto))
	req.Network = harness.Network(strings.ToLower(string(cmp.Or(req.Network, harness.NetworkNone))))
	req.Effort = strings.ToLower(req.Effort)
	req.MCPAccess = harness.MCPAccess(strings.ToLower(string(req.MCPAccess)))
	if req.Memory = harness.MemoryScope(strings.ToLower(string(req.Memory))); req.Memory == harness.MemoryAll {
		req.Memory = ""
	}
	req.Write = req.Write || req.Isolate
	req.Budget.Timeout = cmp.Or(req.Budget.Timeout, e.Defaults.Timeout)
	req.Budget.Idle = cmp.Or(req.Budget.Idle, e.Defaults.Idle)
	if err := validate(req); err != nil {
		return req, err
	}
	if req.Worker != "" {
		var err error
		if req.Worker, err = Label(req.Worker); err != nil {
			return req, err
		}
	}
	req.Roots = slices.Clone(req.Roots)
	for i, root := range req.Roots {
		var err error
		if req.Roots[i], err = disk.Folder(root); err != nil {
			return req, err
		}
	}
	return req, nil
}

func validate(req harness.Request) error {
	b := req.Budget
	networks := []harness.Network{harness.NetworkNone, harness.NetworkRestricted, harness.NetworkFull}
	levels := []harness.MCPAccess{"", harness.MCPNone, harness.MCPReadOnly, harness.MCPGovernedWrite}
	scopes := []harness.MemoryScope{"", harness.MemoryRepo, harness.MemoryOff}
	flaw := schemaFlaw(req.OutputSchema)
	for _, rule := range []struct {
		broken        bool
		cause, remedy string
	}{
		{strings.TrimSpace(req.Task) == "", "the task is empty", "Say what the agent should do."},
		{!slices.Contains(networks, req.Network), fmt.Sprintf("there is no network mode %q", req.Network), "Choose none, restricted or full."},
		{!slices.Contains(levels, req.MCPAccess), fmt.Sprintf("there is no level of MCP access %q", req.MCPAccess), "Choose none, read_only or governed_write."},
		{!slices.Contains(scopes, req.Memory), fmt.Sprintf("there is no memory scope %q", req.Memory), "Choose all, repo or off."},
		{
			b.Timeout < 0 || b.Idle < 0 || b.MaxSteps < 0 || b.MaxTokens < 0 || !(b.MaxCostUSD >= 0) || math.IsInf(b.MaxCostUSD, 0),
			"a budget is not a positive amount", "Give a positive limit, or leave it out.",
		},
		{req.Repair < 0 || req.Repair > MaxRepairs, fmt.Sprintf("--repair cannot be %d", req.Repair), fmt.Sprintf("Give 0 to %d.", MaxRepairs)},
		{req.Repair > 0 && !req.Write, "a read-only run cannot repair anything", "Add --write or --isolate, or drop --repair."},
		{req.Verify != "" && strings.TrimSpace(req.Verify) == "", "the --verify command is blank", "Give a command, or leave the flag out."},
		{req.Setup != "" && !req.Isolate, "--setup prepares an isolated worktree", "Add --isolate, or run the command yourself first."},
		{req.Setup != "" && req.Continue != "", "the worktree of a continued run is already set up", "Drop --setup."},
		{len(req.Fallback) > 0 && req.Continue != "", "no other harness can continue a session", "Drop --fallback, or start a new run."},
		{flaw != "", flaw, `Give a JSON Schema, such as {"type": "object", "properties": {…}}.`},
		{slices.ContainsFunc(req.Secrets, badVariable), "--secret takes the name of an environment variable, not a value", "Export the variable and give its name."},
	} {
		if rule.broken {
			return fault.New(fault.Usage, "%s", rule.cause).Fix("%s", rule.remedy)
		}
	}
	if len(req.Task) > maxTask || len(req.OutputSchema) > maxSchema {
		return fault.New(fault.TooLarge, "a task holds at most 1 MiB, and an output schema 64 KiB").
			Fix("Put long material in a file and name the file in the task.")
	}
	return nil
}

func badVariable(name string) bool {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	return strings.IndexAny(name, letters) != 0 || strings.Trim(name, letters+"0123456789") != ""
}

// secrets returns NAME=value for each secret that the request names.
func (e *Engine) secrets(req harness.Request) ([]string, error) {
	var env []string
	for _, name := range req.Secrets {
		value := e.Getenv(name)
		if value == "" {
			return nil, fault.New(CodeNoSecret, "the secret %s is not set", name).
				Fix("Export %s in the shell that starts or approves the run.", name)
		}
		env = append(env, name+"="+value)
	}
	return env, nil
}

// requireSecrets refuses a run that is to start here without its secrets.
func (e *Engine) requireSecrets(env envelope) (err error) {
	if env.Label == "" {
		_, err = e.secrets(env.Request)
	}
	return err
}

// permitted refuses a workspace or a root outside the user's allowed roots.
func (e *Engine) permitted(req harness.Request) error {
	dirs := req.Roots
	if !req.Scratch {
		dirs = append([]string{req.Workspace}, dirs...)
	}
	for _, dir := range dirs {
		if err := Within(e.Defaults.AllowedRoots, dir, e.Getenv("HOME")); err != nil {
			return err
		}
	}
	return nil
}

// Within refuses a canonical folder that lies in none of the roots. With no roots,
// any is allowed.
func Within(roots []string, dir, home string) error {
	if len(roots) == 0 || slices.ContainsFunc(roots, func(root string) bool { return contains(root, dir, home) }) {
		return nil
	}
	return fault.New(CodeNotAllowed, "%s is outside the allowed roots (%s)", dir, strings.Join(roots, ", ")).
		Fix("Work inside one of them, or add the folder to the run.allowed_roots setting.")
}

func contains(root, dir, home string) bool {
	if below, ok := strings.CutPrefix(root, "~/"); ok {
		root = filepath.Join(home, below)
	}
	root, err := disk.Folder(root)
	return err == nil && disk.Within(root, dir)
}
