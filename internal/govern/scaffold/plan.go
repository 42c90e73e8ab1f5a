package scaffold

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/binding"
	"github.com/reins/reins/internal/govern/policy"
	"github.com/reins/reins/internal/host/disk"
	"github.com/reins/reins/internal/host/redact"
)

// NoCommand means that nothing in the project says how it is tested.
const NoCommand fault.Code = "test_command_unknown"

//go:embed full
var fullFiles embed.FS

// Options are what a person decides about a new policy.
type Options struct {
	// With a Test command, nothing is discovered.
	Test, Lint, Typecheck, Build string

	Base string // the branch that work is compared with
	// Full adds the policy modules, the context documents and their manifest.
	Full bool
	// Force replaces a policy that is there. No other file is ever replaced.
	Force bool
}

// A Plan is all that setting a project up would write.
type Plan struct {
	// Digest covers the rest of the plan, so that approving it approves just this.
	Digest  string           `json:"digest"`
	Control string           `json:"control"`
	Binding *binding.Binding `json:"binding,omitempty"`
	// Fingerprint is the content of the checkout that was examined.
	Fingerprint string  `json:"fingerprint"`
	Commands    []Found `json:"commands"`
	// Files are those that are not in place yet.
	Files []File `json:"files"`

	Policy *policy.Policy `json:"-"`
}

// A File is one file of a plan, named from the control root.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Fill completes a plan whose Control, Binding and Fingerprint are set. discover
// is called unless the options name the test command.
func (p *Plan) Fill(opts Options, discover func() ([]Found, error)) (err error) {
	if opts.Test == "" {
		if p.Commands, err = discover(); err != nil {
			return err
		}
	}
	for i, line := range []string{opts.Test, opts.Lint, opts.Typecheck, opts.Build} {
		if line != "" {
			given := Found{policy.Command{Kind: kinds()[i], Run: line}, "given"}
			p.Commands = append(slices.DeleteFunc(p.Commands, given.samePlace), given)
		}
	}
	if !slices.ContainsFunc(p.Commands, func(f Found) bool { return f.Kind == test }) {
		return fault.New(NoCommand, "nothing in this project says how its tests are run").Fix(`Name the command: reins init --test-command "make test"`)
	}
	p.Commands = name(p.Commands)
	for _, f := range p.Commands {
		if kind, found := redact.Find(f.Run); found {
			return fault.New(fault.Invalid, "the %s command holds a secret (%s), and a policy is shared", f.Kind, kind).
				Fix("Read it from a variable, and list that under the command's `credentials` in the policy.")
		}
	}

	source := render(p.Commands, opts)
	if p.Policy, err = policy.Parse(policy.File, strings.NewReader(source)); err != nil {
		return fault.New(fault.Usage, "these options make no valid policy: %w", err).Fix("Correct the option that it names.")
	}
	if p.Files, err = p.missing(source, opts); err != nil {
		return err
	}
	data, err := json.Marshal(p)
	p.Digest = fmt.Sprintf("%x", sha256.Sum256(data))
	return err
}

func (p *Plan) missing(source string, opts Options) ([]File, error) {
	files := []File{}
	if opts.Full {
		err := fs.WalkDir(fullFiles, "full", func(name string, d fs.DirEntry, err error) error {
			path := strings.TrimPrefix(name, "full/")
			if _, absent := os.Lstat(filepath.Join(p.Control, path)); err != nil || d.IsDir() || absent == nil {
				return err
			}
			content, err := fullFiles.ReadFile(name)
			files = append(files, File{path, string(content)})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	switch old, err := policy.Load(p.Control); {
	case err == nil && old.Digest == p.Policy.Digest:
		return files, nil
	case !fault.Is(err, policy.Missing) && !opts.Force:
		return nil, fault.New(fault.Conflict, "there is already a policy at %s", filepath.Join(p.Control, policy.File)).
			Fix("Edit it and run `reins trust`, or add --force to replace it.")
	}
	// The policy comes last: a set-up that was cut short governs nothing yet.
	return append(files, File{policy.File, source}), nil
}

// Apply writes the plan's files. Repeating it after a crash completes the work.
func (p *Plan) Apply() error {
	if info, err := os.Lstat(p.Control); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fault.New(fault.Invalid, "%s is a symbolic link", p.Control).Fix("Remove it, or name the real folder with --control.")
	}
	for _, f := range p.Files {
		path := filepath.Join(p.Control, filepath.FromSlash(f.Path))
		if dir := filepath.Dir(path); !disk.Within(disk.Resolve(p.Control), disk.Resolve(dir)) {
			return fault.New(fault.Invalid, "a symbolic link leads %s out of the control root", dir).Fix("Remove it and run `reins init` again.")
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), maybe.WriteFile(path, []byte(f.Content), 0o644)); err != nil {
			return fault.New(fault.Invalid, "cannot write %s: %w", path, err).Fix("Make the folder writable and run `reins init` again.")
		}
	}
	return nil
}
