package mcp

import (
	"context"
	"io"
	"net"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/internal/host/relay"
)

// ServeRun serves a launched agent at the access level of its request. The run's
// own check takes the place of task and check, and it can start no other run.
func ServeRun(ctx context.Context, a *app.App, site run.Site, conn net.Conn) {
	dir := site.Turn.Dir
	r, err := a.Run(ctx, site.RunID)
	if err == nil && r.Request.Scratch {
		dir = r.State.Asked // a scratch folder has no memory of its own
	}
	s, err := reader(a, dir)
	if err != nil {
		return // the agent reports a server that did not start
	}
	defer s.Close()
	s.runID = site.RunID
	if access := site.Turn.MCPAccess; access == harness.MCPGovernedWrite || access == "" && site.Turn.Write {
		s.addPropose()
	}
	s.fitRole(ctx, a, site)
	s.addEarlierStages(ctx, a, r)
	_ = s.Serve(ctx, conn, conn) // a broken connection concerns only the agent
}

// Relay joins a pair of streams to the server of the run that owns a socket.
func Relay(ctx context.Context, socket string, in io.Reader, out io.Writer) error {
	conn, err := relay.Dial(ctx, socket, app.MCPRequest)
	if err != nil {
		return err
	}
	defer conn.Close()
	go func() {
		_, _ = io.Copy(conn, in) // the other direction reports a failure
		_ = conn.(*net.UnixConn).CloseWrite()
	}()
	_, err = io.Copy(out, conn)
	return err
}
