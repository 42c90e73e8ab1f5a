package app

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/agent"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/govern/approval"
)

// shelf returns the agents that the user has in the project of dir.
func (a *App) shelf(ctx context.Context, dir string) (s agent.Shelf, err error) {
	c, err := a.Config()
	if err != nil {
		return s, err
	}
	control, err := a.controlRoot(ctx, dir)
	if err != nil {
		return s, err
	}
	ledger, sc, err := a.projectLedger(ctx, dir)
	if err != nil {
		return s, err
	}
	s = agent.Shelf{Own: a.personal(filepath.Join(a.home, "agents"), "agents"), Project: filepath.Join(control, "agents"), MaxDepth: c.Run.MaxDepth - a.depth()}
	for _, h := range a.router(c).Harnesses {
		s.Harnesses = append(s.Harnesses, h.Name())
	}
	s.Trusted, err = ledger.TrustedAgents(ctx, sc)
	return s, err
}

// cast applies the saved agent that a request names.
func (a *App) cast(ctx context.Context, req harness.Request) (harness.Request, run.Role, error) {
	if strings.EqualFold(req.Agent, agent.None) {
		req.Agent = ""
		return req, run.Role{}, nil
	}
	t, err := a.team(ctx, req.Workspace, req.Agent)
	if err != nil {
		return req, run.Role{}, err
	}
	return t.Cast(req)
}

func (a *App) team(ctx context.Context, dir, name string) (agent.Team, error) {
	s, err := a.shelf(ctx, dir)
	if err != nil {
		return agent.Team{}, err
	}
	return s.Team(name)
}

// Agents lists the user's own agents and the project's.
func (a *App) Agents(ctx context.Context) ([]agent.Agent, error) {
	s, err := a.shelf(ctx, a.dir)
	if err != nil {
		return nil, err
	}
	return s.List()
}

// Agent returns one saved agent.
func (a *App) Agent(ctx context.Context, name string) (agent.Agent, error) {
	s, err := a.shelf(ctx, a.dir)
	if err != nil {
		return agent.Agent{}, err
	}
	return s.Agent(name)
}

// SaveAgent writes an agent's file. A person trusts what they write themselves.
func (a *App) SaveAgent(ctx context.Context, d agent.Draft) (agent.Agent, error) {
	if err := a.requirePerson("save an agent"); err != nil {
		return agent.Agent{}, err
	}
	s, err := a.shelf(ctx, a.dir)
	if err != nil {
		return agent.Agent{}, err
	}
	saved, err := s.Save(d)
	if err != nil || !d.Project {
		return saved, err
	}
	return a.TrustAgent(ctx, saved.Name, saved.Digest)
}

// DeleteAgent removes an agent's file, and returns its path.
func (a *App) DeleteAgent(ctx context.Context, name string) (string, error) {
	if err := a.requirePerson("delete an agent"); err != nil {
		return "", err
	}
	s, err := a.shelf(ctx, a.dir)
	if err != nil {
		return "", err
	}
	return s.Delete(name)
}

// TrustAgent accepts an agent of the project's, provided that its digest begins
// with the one that the person was shown.
func (a *App) TrustAgent(ctx context.Context, name, digest string) (agent.Agent, error) {
	if err := a.requirePerson("trust an agent"); err != nil {
		return agent.Agent{}, err
	}
	found, err := a.Agent(ctx, name)
	if err != nil {
		return found, err
	}
	if !approval.Names(digest, found.Digest) {
		return found, fault.New(fault.Conflict, "the digest of %s is %.12s, not %q", found.Name, found.Digest, digest).
			Fix("`reins agents show %s` shows it as it is now.", found.Name)
	}
	ledger, sc, err := a.projectLedger(ctx, a.dir)
	if err != nil {
		return found, err
	}
	found.Trusted = true
	return found, ledger.TrustAgent(ctx, sc, found.Digest)
}

// diagnoseAgents names the agents' files that cannot be used.
func (a *App) diagnoseAgents(ctx context.Context) (found []Diagnosis) {
	agents, _ := a.Agents(ctx) // a broken store or setting has its own diagnosis
	for _, one := range agents {
		if one.Problem != nil {
			found = append(found, Diagnosis{Name: fmt.Sprint("agent ", one.Name), Optional: true, Error: one.Problem})
		}
	}
	return found
}
