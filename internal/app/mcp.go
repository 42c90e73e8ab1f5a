package app

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/relay"
)

// MCPRequest names MCP on a run's socket.
const MCPRequest = "mcp"

// offersMCP reports whether a run's socket speaks MCP at all.
func (a *App) offersMCP(site run.Site) bool {
	return a.serveMCP != nil && !site.Sealed && site.Turn.MCPAccess != harness.MCPNone
}

// ownServer defines the MCP server of a run, if its harness can use one.
func (a *App) ownServer(s *supervisor) map[string]harness.MCPServer {
	if !a.offersMCP(s.site) || s.program == "" || !s.site.Harness.Capabilities().MCP {
		return nil
	}
	return map[string]harness.MCPServer{
		"reins": {Command: s.program, Args: []string{"mcp"}, Env: map[string]string{relay.Variable: s.socket.Path}},
	}
}

// ForModel returns an App that acts at a model's request: it refuses all that is
// a person's to decide, and submits runs as a model's. It works in dir, or in
// this App's folder if that is empty. The caller closes it.
func (a *App) ForModel(dir string) (m *App, err error) {
	if dir == "" {
		dir = a.dir
	}
	if a.stores.owner != a { // a server's caller keeps their roots and the open stores
		m, err = a.again(dir)
	} else {
		m, err = New(Options{Home: a.home, Dir: dir, Harnesses: a.custom, Environ: a.environ, Now: a.now, Warn: a.warn})
	}
	if err == nil {
		m.forModel = true
	}
	return m, err
}

// PolicyDocuments names the files of the control root that an agent may read:
// none, unless the policy is trusted.
func (a *App) PolicyDocuments(ctx context.Context) ([]string, error) {
	report, err := a.Policy(ctx)
	if fault.Is(err, policy.Missing) || err == nil && !report.Trusted {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	control, err := a.controlRoot(ctx, a.dir)
	names := append(report.Policy.Documents(), policy.File)
	for _, dir := range []string{"context", "policy"} {
		_ = fs.WalkDir(os.DirFS(control), dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && path.Ext(name) == ".md" {
				names = append(names, name)
			}
			return nil // neither folder need exist
		})
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// PolicyDocument returns the text of one of [App.PolicyDocuments].
func (a *App) PolicyDocument(ctx context.Context, name string) (string, error) {
	names, err := a.PolicyDocuments(ctx)
	if err != nil {
		return "", err
	}
	if !slices.Contains(names, name) {
		return "", fault.New(fault.NotFound, "no trusted policy has the document %q", name).Fix("List the resources to see which there are.")
	}
	control, err := a.controlRoot(ctx, a.dir)
	if err != nil {
		return "", err
	}
	document, err := policy.ReadDocument(control, name)
	return redact.String(document), err
}
