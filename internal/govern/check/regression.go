package check

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/reins/reins/internal/govern/cheat"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/text"
)

// proveFix shows that some test fails without the fix and passes with it, or
// adds a finding that says why that could not be shown.
func (s *session) proveFix(ctx context.Context, commands []policy.Command, r *Result) error {
	i := slices.IndexFunc(r.Changed, func(file string) bool { return !s.isTest(file) && !policy.IsProse(file) })
	if i < 0 {
		return nil // no product code changed
	}
	in, err := s.cheatInput()
	if err != nil {
		return err
	}
	altered, err := cheat.Altered(in)
	if err != nil {
		return err
	}
	tests := slices.DeleteFunc(slices.Clone(r.Changed), func(file string) bool {
		return !s.isTest(file) && !slices.ContainsFunc(altered, func(t cheat.Test) bool { return t.File == file })
	})
	cmd, base, err := s.failWithoutFix(ctx, commands, in, tests)
	if err != nil {
		return err
	}

	f := Finding{Code: RegressionPasses, Line: 1, Message: "the tests pass without the fix, so they do not detect the bug"}
	switch {
	case len(altered) > 0:
		f.File, f.Line = altered[0].File, altered[0].Line
	case len(tests) > 0:
		f.File = tests[0]
	default:
		f.Code, f.File, f.Message = RegressionMissing, r.Changed[i], "a bug fix needs a test that fails without it; add one"
	}
	if cmd == nil {
		r.Findings = append(r.Findings, f)
		return nil
	}

	// A copy can fail for reasons of its own, so the fix must pass in one too.
	return s.inCopy(ctx, s.Work.Tree, func(root string) error {
		fixed, err := s.execute(ctx, *cmd, root, "with the fix, in a copy")
		if fixed.Status != Passed {
			f.Code = RegressionUnshown
			f.Message = "`" + fixed.Run + "` fails in a scratch copy even with the fix; list the ignored files that it needs in .worktreeinclude"
			r.Findings = append(r.Findings, f)
			return err
		}
		r.Regression = &Regression{Proof: strong, Command: fixed.Run, Tests: tests, Output: text.Ends(base.Output, 4<<10),
			Detail: "the tests fail on the base and pass with the fix"}
		if base.Broken {
			r.Regression.Proof = weak
			r.Regression.Detail = "weaker proof: on the base the tests fail to compile or load, so they were not seen to detect the bug"
		}
		return err
	})
}

func (s *session) isTest(file string) bool {
	return cheat.IsTestSupport(file) || s.Plan.Policy != nil && policy.Match(s.Plan.Policy.Tests, file)
}

// failWithoutFix runs the test commands on the base with the work's tests laid
// over it. It returns the one that fails most tellingly, or nil.
func (s *session) failWithoutFix(ctx context.Context, commands []policy.Command, in cheat.Input, tests []string) (found *policy.Command, best BaseRun, err error) {
	search := func(run func(policy.Command) (BaseRun, error)) error {
		for _, cmd := range commands {
			if cmd.Kind != policy.KindTest || cmd.Optional || found != nil && !best.Broken {
				continue
			}
			got, err := run(cmd)
			if err != nil {
				return err
			}
			if got.Status != Passed {
				found, best = &cmd, got
			}
		}
		return nil
	}
	if len(tests) == 0 {
		err = search(func(cmd policy.Command) (BaseRun, error) { return s.onBase(ctx, cmd) })
		return found, best, err
	}
	err = s.inCopy(ctx, s.Work.Base, func(root string) error {
		if err := s.layTests(root, in, tests); err != nil {
			return err
		}
		return search(func(cmd policy.Command) (BaseRun, error) {
			e, err := s.execute(ctx, cmd, root, "new tests, without the fix")
			return s.asBaseRun(e), err
		})
	})
	return found, best, err
}

// layTests makes the tests in a copy of the base those of the work.
func (s *session) layTests(dir string, in cheat.Input, tests []string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range tests {
		err := Lay(root, in.Result, file, func(content []byte) []byte {
			if s.isTest(file) {
				return content
			}
			before, _ := fs.ReadFile(in.Base, file) // source with tests inside it, which may be new
			return cheat.Graft(file, before, content)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Lay makes a file below root what it is in tree, be that a link or nothing. The
// content of a regular file passes through edit.
func Lay(root *os.Root, tree fs.FS, file string, edit func([]byte) []byte) error {
	_ = root.RemoveAll(file) // it may be new, or lie below what root has as a file
	info, err := fs.Lstat(tree, file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil
	}
	if err != nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(file), 0o755); err != nil {
		return err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := fs.ReadLink(tree, file)
		if err != nil {
			return err
		}
		return root.Symlink(target, file)
	}
	content, err := fs.ReadFile(tree, file)
	if err != nil {
		return err
	}
	return root.WriteFile(file, edit(content), info.Mode().Perm()|0o600)
}
