package app

import (
	"context"

	"github.com/reins/reins/internal/host/project"
	"github.com/reins/reins/internal/host/workspace"
	"github.com/reins/reins/internal/scope"
)

// workspace opens the checkout or plain folder that dir belongs to.
func (a *App) workspace(ctx context.Context, dir string) (*workspace.Workspace, error) {
	dir, err := a.unalias(dir)
	if err != nil {
		return nil, err
	}
	// Naming the parts keeps them out even when the home folder is the workspace.
	return workspace.Open(ctx, dir, a.statePath("snapshots"), a.home, a.statePath(), a.workPath())
}

func (a *App) projects() project.Registry {
	return project.Registry{Dir: a.statePath("projects"), Open: a.workspace}
}

// project identifies the project that dir belongs to.
func (a *App) project(ctx context.Context, dir string) (project.Project, error) {
	dir, err := a.unalias(dir)
	if err != nil {
		return project.Project{}, err
	}
	return a.projects().Resolve(ctx, dir)
}

// scope is this user's scope in the project that dir belongs to.
func (a *App) scope(ctx context.Context, dir string) (scope.Scope, error) {
	sc, err := a.userScope()
	if err != nil {
		return sc, err
	}
	p, err := a.project(ctx, dir)
	sc.Project = p.ID
	return sc, err
}

// userScope is this user's scope outside any project.
func (a *App) userScope() (scope.Scope, error) {
	c, err := a.Config()
	if err != nil {
		return scope.Scope{}, err
	}
	return scope.Scope{Namespace: c.Namespace, Owner: c.Owner}, nil
}
