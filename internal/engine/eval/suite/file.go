package suite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/text"
)

const maxFile = 1 << 20

// Load reads a suite. It is strict, since a misspelt key would be a condition
// that nothing checks.
func Load(path string) (*Suite, error) {
	f, err := os.Open(path)
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = io.ReadAll(io.LimitReader(text.NewReader(f), maxFile+1))
	}
	switch {
	case err != nil:
		return nil, fault.New(fault.NotFound, "cannot read the suite: %w", err).Fix("Name a suite file, or make one with `reins eval init --from-history`.")
	case len(data) > maxFile:
		return nil, fault.New(fault.TooLarge, "%s is larger than 1 MiB", path).Fix("Split the suite.")
	}
	return parse(path, data)
}

func parse(path string, data []byte) (*Suite, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil {
		return nil, explain(path, err)
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return nil, invalid(path+":1", "this is not a suite, which has a version and tasks")
	}
	top, s := doc.Content[0], &Suite{}
	at := func(n *yaml.Node, key string) string { return fmt.Sprint(path, ":", value(n, key).Line) }
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(s)
	switch {
	case s.Version > Version: // its keys may be ones that this release does not know
		return nil, invalid(at(top, "version"), "version: format %d is newer than this release reads", s.Version).Fix("Upgrade Reins.")
	case err != nil:
		return nil, explain(path, err)
	}
	if next := new(yaml.Node); !errors.Is(decoder.Decode(next), io.EOF) && (len(next.Content) == 0 || next.Content[0].Tag != "!!null") {
		return nil, invalid(fmt.Sprint(path, ":", max(next.Line, 1)), "a file holds one suite, and here a second document begins")
	}
	s.Name = cmp.Or(s.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	if f := s.check(); f != nil {
		return nil, invalid(at(top, f.key), "%s: %s", f.key, f.cause)
	}
	// The decoder passes over an empty item.
	nodes := slices.DeleteFunc(slices.Clone(value(top, "tasks").Content), func(n *yaml.Node) bool { return n.Tag == "!!null" })
	seen := map[string]bool{}
	for i := range s.Tasks {
		t, node := &s.Tasks[i], top
		if i < len(nodes) {
			node = nodes[i]
		}
		if f := t.check(seen); f != nil {
			return nil, invalid(at(node, f.key), "%s: %s", f.key, f.cause)
		}
		t.where, seen[strings.ToLower(t.ID)] = at(node, "id"), true
	}
	return s, nil
}

// value returns the node under a key of a mapping, or the mapping if it has none.
func value(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return mapping
}

func invalid(where, format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, "%s: %s", where, fmt.Sprintf(format, args...)).Fix("Correct that line; docs/evaluation.md describes the format.")
}

var complaint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`line (\d+): (?:field (.+) not found in type .*|cannot unmarshal .* into (\S+)|(.*))`)
})

// explain rewords the decoder's first complaint, which names Go's types.
func explain(path string, err error) error {
	said := strings.Replace(err.Error(), "found character that cannot start any token", "YAML allows no tab or backtick here", 1)
	m := complaint().FindStringSubmatch(said)
	if m == nil {
		return invalid(path, "%s", strings.TrimPrefix(said, "yaml: "))
	}
	cause := m[4]
	switch key, kind := m[2], m[3]; {
	case key != "":
		cause = key + ": there is no such key"
	case strings.HasPrefix(kind, "[]"):
		cause = "a list is needed here, such as [a, b]"
	case kind == "int":
		cause = "a whole number is needed here, with no quotes"
	case kind == "suite.Task":
		cause = "a task is needed here, with an id and a prompt"
	case kind != "":
		cause = "text is needed here; put it in quotes if it has a colon or a bracket"
	}
	return invalid(path+":"+m[1], "%s", cause)
}

func (s *Suite) check() *flaw {
	s.Network = harness.Network(strings.ToLower(string(s.Network)))
	switch {
	case s.Version < 1:
		return &flaw{"version", "a suite starts with `version: " + strconv.Itoa(Version) + "`"}
	case len(s.Tasks) == 0:
		return &flaw{"tasks", "there are none"}
	case !s.knownNetwork():
		return &flaw{"network", "choose none, restricted or full"}
	case s.Timeout < 0:
		return &flaw{"timeout", "give a positive time, such as 10m or a number of seconds"}
	case s.MaxSteps < 0:
		return &flaw{"max_steps", "it cannot be negative"}
	case s.Target < 0 || s.Target > 100:
		return &flaw{"target", "give a score from 1 to 100"}
	}
	_, f := s.arms()
	return f
}

func (t *Task) check(seen map[string]bool) *flaw {
	for _, field := range []*string{&t.ID, &t.Prompt, &t.Base, &t.Fix, &t.Verify, &t.Reference, &t.Rubric} {
		*field = strings.TrimSpace(*field)
	}
	const idLetters = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	id := strings.ToLower(t.ID)
	switch {
	case id == "" || len(id) > 64 || strings.Trim(id, idLetters) != "" || id[0] == '.':
		return &flaw{"id", "a task needs one of at most 64 ASCII letters, digits, dots, dashes and underscores"}
	case seen[id]:
		return &flaw{"id", "an earlier task is also called " + t.ID}
	case t.Prompt == "":
		return &flaw{"prompt", "task " + t.ID + " has none"}
	case t.Verify == "" && len(t.Contains) == 0 && !t.judged():
		return &flaw{"verify", "nothing grades task " + t.ID + "; give it verify, contains, reference or rubric"}
	case slices.ContainsFunc(t.Contains, func(s string) bool { return strings.TrimSpace(s) == "" }):
		return &flaw{"contains", "every answer contains an empty text"}
	case len(t.Tests) > 0 && t.Fix == "":
		return &flaw{"tests", "they are taken from the commit that `fix` names, and there is none"}
	case slices.ContainsFunc(t.Tests, func(p string) bool { return !filepath.IsLocal(p) }):
		return &flaw{"tests", "give paths from the top of the repository"}
	}
	return nil
}

// SetNetwork takes a network mode from a flag.
func (s *Suite) SetNetwork(mode string) error {
	if s.Network = harness.Network(strings.ToLower(mode)); !s.knownNetwork() {
		return fault.New(fault.Usage, "there is no network mode %q", mode).Fix("Choose none, restricted or full.")
	}
	return nil
}

func (s *Suite) knownNetwork() bool {
	return slices.Contains([]harness.Network{"", harness.NetworkNone, harness.NetworkRestricted, harness.NetworkFull}, s.Network)
}

// Save writes the suite as a file that [Load] reads.
func (s *Suite) Save(path string) error {
	var b bytes.Buffer
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(s), encoder.Close()); err != nil {
		return err
	}
	return Write(path, b.Bytes())
}

// A span is a time that a suite gives with a unit or as a number of seconds.
type span time.Duration

// UnmarshalYAML leaves what it cannot read negative, for the suite's check to report.
func (s *span) UnmarshalYAML(n *yaml.Node) error {
	d, err := text.Duration(n.Value)
	if *s = span(d); err != nil {
		*s = -1
	}
	return nil
}

func (s span) MarshalYAML() (any, error) { return time.Duration(s).String(), nil }
