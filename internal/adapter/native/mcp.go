package native

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/host/llm"
	"github.com/reins/reins/internal/host/redact"
	"github.com/reins/reins/internal/host/text"
)

const (
	connectTimeout = 30 * time.Second
	// ownServer is the memory that Reins adds to every run. Work goes on without it.
	ownServer = "reins"
)

// A server is an MCP server for the length of a turn.
type server struct {
	name string
	harness.MCPServer

	session *mcp.ClientSession
	tools   []tool
	err     error

	stop      func() // ends its program, and waits
	complaint text.Both
}

// connect starts the servers side by side and returns their tools. The caller must
// call disconnect, after an error too.
func connect(ctx context.Context, turn harness.Turn, defined map[string]harness.MCPServer) (tools []tool, disconnect func(), err error) {
	var servers []*server
	var wg sync.WaitGroup
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		s := &server{name: name, MCPServer: defined[name], stop: func() {}, complaint: text.Both{Each: 500}}
		servers = append(servers, s)
		wg.Go(func() { s.err = s.open(ctx, turn) })
	}
	wg.Wait()
	disconnect = func() {
		for _, s := range servers {
			if s.stop(); s.session != nil {
				s.session.Close()
			}
		}
	}
	for _, s := range servers {
		if s.err == nil {
			tools = append(tools, s.tools...)
			continue
		}
		s.stop() // which completes its complaint
		why := fmt.Sprintf("the MCP server %s did not start: %s", s.name, text.Line(s.err.Error()+" "+s.complaint.String(), 1000))
		if s.name != ownServer {
			return nil, disconnect, fault.New(harness.Crashed, "%s", why).
				Fix("Check [mcp.%s] in config.toml. Its program runs in the sandbox, with the run's network.", s.name)
		}
		turn.Emit(harness.Event{Type: harness.EventNotice, Text: why})
	}
	return tools, disconnect, nil
}

func (s *server) open(ctx context.Context, turn harness.Turn) (err error) {
	var transport mcp.Transport
	if s.URL == "" {
		transport = s.start(ctx, turn)
	} else {
		transport = &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: httpcall.Client{}.Standard(), DisableStandaloneSSE: true}
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if s.session, err = mcp.NewClient(&mcp.Implementation{Name: "reins", Version: "1"}, nil).Connect(ctx, transport, nil); err != nil {
		return err
	}
	for t, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		s.tools = append(s.tools, tool{
			Tool:   llm.Tool{Name: toolNamed("mcp__" + s.name + "__" + t.Name), Description: t.Description, Input: t.InputSchema},
			server: s.name, readOnly: t.Annotations != nil && t.Annotations.ReadOnlyHint,
			act: func(ctx context.Context, _ *toolbox, in gjson.Result) (string, error) {
				return s.call(ctx, t.Name, in.Raw)
			},
		})
	}
	return nil
}

// start launches the server's program in the sandbox.
func (s *server) start(ctx context.Context, turn harness.Turn) mcp.Transport {
	stdin, requests := io.Pipe()
	replies, stdout := io.Pipe()
	cmd := harness.Command{Path: s.Command, Args: s.Args, Env: setup.BuildEnv(turn), Stdin: stdin, Stdout: stdout, Stderr: &s.complaint}
	for name, value := range s.Env {
		if cmd.Env = append(cmd.Env, name+"="+value); redact.IsSecretName(name) {
			turn.Conceal(value)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() {
		status, err := turn.Launch(ctx, cmd)
		err = cmp.Or(err, error(exitStatus(status)))
		stdin.CloseWithError(err)
		stdout.CloseWithError(err)
	})
	s.stop = func() {
		cancel()
		replies.Close()
		wg.Wait()
	}
	return &mcp.IOTransport{Reader: replies, Writer: requests}
}

func (s *server) call(ctx context.Context, tool, input string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, maxTimeout)
	defer cancel()
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(input)})
	if err != nil {
		return "", err
	}
	var parts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.ResourceLink:
			parts = append(parts, c.URI)
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				parts = append(parts, cmp.Or(c.Resource.Text, c.Resource.URI))
			}
		default:
			parts = append(parts, "[content that is not text]")
		}
	}
	if parts == nil && result.StructuredContent != nil {
		data, _ := json.Marshal(result.StructuredContent) // it came from JSON
		parts = []string{string(data)}
	}
	if result.IsError {
		err = errors.New("the tool failed")
	}
	return strings.Join(parts, "\n"), err
}

// toolNamed spells a name as every service accepts it.
func toolNamed(name string) string {
	const longest = 64
	name = strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	if len(name) > longest {
		name = fmt.Sprintf("%s_%.4x", name[:longest-9], sha256.Sum256([]byte(name)))
	}
	return name
}
