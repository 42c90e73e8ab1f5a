package check

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/cheat"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/text"
)

const (
	notFound = 127 // the shell's status for a program that is not there

	readLimit = 1 << 20  // bytes of output that are read, at each end
	keepLimit = 32 << 10 // bytes of output that are kept
)

// An execution is one run of a command, and what its runner said.
type execution struct {
	Outcome
	report cheat.Report
}

// execute runs a command below root. note tells a watcher why it runs.
func (s *session) execute(ctx context.Context, cmd policy.Command, root, note string) (execution, error) {
	e := execution{Outcome: Outcome{ID: cmd.ID, Run: s.Redact(cmd.Run), Dir: cmd.Dir, Optional: cmd.Optional, Status: Failed}}
	if s.Progress != nil {
		s.Progress(strings.TrimSuffix(text.Line(e.Run, 100)+" ("+note+")", " ()"))
	}
	out := &text.Both{Each: readLimit}
	job := Job{
		Script: cmd.Run, Root: root, Dir: filepath.Join(root, filepath.FromSlash(cmd.Dir)), Grants: cmd.Grants, Output: out,
		// Python trusts bytecode by its source's size and second, so it would miss a
		// quick edit that follows the check.
		Env: []string{"PYTHONDONTWRITEBYTECODE=1"},
	}
	if root != s.Workspace.Root {
		// An editable install would import the workspace's code, not the copy's.
		job.Env = append(job.Env, "PYTHONPATH="+filepath.Join(job.Dir, "src")+string(os.PathListSeparator)+job.Dir)
	}

	limited, cancel := context.WithTimeout(ctx, cmd.Limit())
	defer cancel()
	began := time.Now()
	var err error
	if info, statErr := os.Stat(job.Dir); statErr != nil || !info.IsDir() {
		fmt.Fprintf(out, "reins: the folder %s is not in the checkout; a sparse checkout or a submodule may need to fetch it\n", cmd.Dir)
		e.ExitCode = notFound
	} else {
		e.ExitCode, err = s.Launch(limited, job)
	}
	e.DurationMS = time.Since(began).Milliseconds()
	switch {
	case ctx.Err() != nil:
		return e, ctx.Err()
	case err != nil && limited.Err() != nil:
		e.Status, e.ExitCode = TimedOut, -1
	case fault.Is(err, SandboxDenied):
		e.Status, e.Remedy = Denied, fault.From(err).Remedy
		fmt.Fprintf(out, "\nreins: %s\n%s\n", err, e.Remedy)
	case err != nil:
		return e, err
	case e.ExitCode == 0:
		e.Status = Passed
	}

	printed := text.Uncoloured(out.String())
	e.report = cheat.ReadOutput(printed)
	// Go's totals are a count of lines, which a cut log no longer has.
	if r := e.report; r.Counted && (!out.Cut() || !strings.Contains(printed, "=== RUN")) {
		e.Tests = &Counts{r.Passed, r.Failed, r.Skipped}
	}
	// Redacting a wider window first keeps the cut from splitting a secret.
	e.Output = strings.ToValidUTF8(text.Ends(s.Redact(relative(text.Ends(printed, 4*keepLimit), root)), keepLimit), "\uFFFD")
	sum := sha256.Sum256([]byte(e.Output))
	e.LogDigest = hex.EncodeToString(sum[:])
	return e, nil
}

// relative takes this machine's folders out of a log.
func relative(printed, root string) string {
	sep := string(filepath.Separator)
	pairs := []string{root + sep, "." + sep}
	if home, err := os.UserHomeDir(); err == nil && len(home) > 1 {
		pairs = append(pairs, home+sep, "~"+sep)
	}
	return strings.NewReplacer(pairs...).Replace(printed)
}
