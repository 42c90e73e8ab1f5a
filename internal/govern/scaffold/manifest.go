package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/host/tomlfile"
)

const manifestFile = "manifest.toml"

// The states of a full scaffold.
const (
	Draft = "draft"
	Ready = "ready"
)

type manifest struct {
	Version   int      `toml:"version"`
	State     string   `toml:"state"`
	Modules   []string `toml:"modules"`
	Questions []struct {
		ID     string `toml:"id"`
		Ask    string `toml:"ask"`
		Answer string `toml:"answer"`
		Owner  string `toml:"owner"`
		Source string `toml:"source"`
	} `toml:"question"`
}

// Readiness says how far a full scaffold has come.
type Readiness struct {
	// State is what the manifest says, or empty where there is none.
	State      string   `json:"state"`
	Unresolved []string `json:"unresolved"`
}

// Examine reads the manifest of a control root, and lists what keeps it a draft.
func Examine(control string) (Readiness, error) {
	r := Readiness{Unresolved: []string{}}
	path := filepath.Join(control, manifestFile)
	data, err := text.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	var m manifest
	if err == nil {
		err = toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&m)
	}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, cause := tomlfile.Explain(decode, data)
		path, err = fmt.Sprintf("%s:%d", path, line), fmt.Errorf("%s: %s", strings.Join(decode.Key(), "."), cause)
	}
	if r.State = strings.ToLower(m.State); err == nil && (m.Version != 1 || r.State != Draft && r.State != Ready) {
		err = errors.New(`this release reads version 1, whose state is "draft" or "ready"`)
	}
	if err != nil {
		return r, fault.New(fault.Invalid, "%s: %w", path, err).Fix("Correct the file, or upgrade Reins if a newer release wrote it.")
	}

	for _, module := range m.Modules {
		if _, err := os.Stat(filepath.Join(control, "policy", module, "README.md")); err != nil {
			r.Unresolved = append(r.Unresolved, "the module policy/"+module+" has no README.md")
		}
	}
	for _, q := range m.Questions {
		kind, where, _ := strings.Cut(q.Source, ":")
		switch {
		case strings.TrimSpace(q.Answer) == "":
			r.Unresolved = append(r.Unresolved, q.ID+" has no answer")
		case strings.TrimSpace(q.Owner) == "":
			r.Unresolved = append(r.Unresolved, q.ID+" has no owner")
		case strings.TrimSpace(where) == "" || !slices.Contains([]string{"file", "url", "person", "https"}, strings.ToLower(kind)):
			r.Unresolved = append(r.Unresolved, q.ID+" needs a source: file:PATH, url:ADDRESS or person:NAME")
		}
	}
	return r, nil
}

// MarkReady changes the manifest's state, and leaves its comments and layout.
func MarkReady(control string) error {
	path := filepath.Join(control, manifestFile)
	data, err := text.ReadFile(path)
	if err != nil {
		return err
	}
	state := regexp.MustCompile(`(?im)^([ \t]*state[ \t]*=[ \t]*)["']draft["']`)
	return maybe.WriteFile(path, state.ReplaceAll(data, []byte(`${1}"ready"`)), 0o644)
}
