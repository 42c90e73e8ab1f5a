package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
	"github.com/reins/reins/internal/host/tomlfile"
)

const (
	fileName      = "config.toml"
	formatVersion = 1
)

// Load reads the settings for a home folder. Config.Harness has an entry for
// each of the named harnesses, and for any other that the file names.
func Load(home string, getenv func(string) string, harnesses ...string) (*Config, error) {
	path := filepath.Join(home, fileName)
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return build(path, data, getenv, harnesses)
}

// Defaults returns the settings of a user who has changed none.
func Defaults() *Config {
	c, _ := build("", nil, noVariables, nil) // only what a user wrote can be wrong
	return c
}

func readFile(path string) ([]byte, error) {
	data, err := text.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Invalid, "%w", err).Fix("Make the file readable, or remove it to use the defaults.")
	}
	return data, nil
}

type table = map[string]any

func parse(path string, data []byte) (table, error) {
	file := table{}
	if err := toml.Unmarshal(data, &file); err != nil {
		line, cause := 1, err.Error()
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, cause = tomlfile.Explain(at, data)
		}
		return nil, fault.New(fault.Invalid, "%s:%d: %s", path, line, cause).Fix("Correct that line; text values need quotes.")
	}
	if version, ok := file["version"]; ok && fmt.Sprint(version) != fmt.Sprint(formatVersion) {
		return nil, fault.New(fault.Invalid, "%s has format version %v, and this build reads %d", path, version, formatVersion).
			Fix("Upgrade Reins.")
	}
	delete(file, "version")
	return file, nil
}

func build(path string, data []byte, getenv func(string) string, harnesses []string) (*Config, error) {
	file, err := parse(path, data)
	if err != nil {
		return nil, err
	}
	c := &Config{Harness: map[string]Harness{}, sources: map[string]string{}}
	for _, name := range harnesses {
		c.Harness[name] = Harness{}
	}
	l := loader{path: path, getenv: getenv, sources: c.sources}
	if err := l.fill(reflect.ValueOf(c).Elem(), "", "", file); err != nil {
		return nil, err
	}
	return c, nil
}

type loader struct {
	path    string
	getenv  func(string) string
	sources map[string]string
}

// fill sets v, the setting or table at key, given what the file has there.
func (l loader) fill(v reflect.Value, key string, tag reflect.StructTag, saved any) error {
	if v.Kind() != reflect.Struct && v.Kind() != reflect.Map {
		return l.set(v, key, tag, saved)
	}
	entries, ok := saved.(table)
	if saved != nil && !ok {
		return fault.New(fault.Invalid, "%s: %s is a table of settings, not a value", l.path, key).
			Fix("`reins config show` lists the keys.")
	}
	if v.Kind() == reflect.Map {
		return l.fillMap(v, key, entries)
	}
	unread := maps.Clone(entries)
	for field, value := range v.Fields() {
		name := field.Tag.Get("toml")
		if name == "" {
			continue
		}
		var entry any
		for spelling := range entries {
			if !strings.EqualFold(spelling, name) {
				continue
			}
			if entry != nil {
				return fault.New(fault.Invalid, "%s: %s is set twice, in different letter case", l.path, join(key, name)).Fix("Keep one of them.")
			}
			entry = entries[spelling]
			delete(unread, spelling)
		}
		if err := l.fill(value, join(key, name), field.Tag, entry); err != nil {
			return err
		}
	}
	if len(unread) > 0 {
		return fault.New(fault.Invalid, "%s: there is no setting %q", l.path, join(key, slices.Min(slices.Collect(maps.Keys(unread))))).
			Fix("Correct or remove the key; docs/settings.md lists them all.")
	}
	return nil
}

func (l loader) fillMap(v reflect.Value, key string, entries table) error {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	names := slices.Collect(maps.Keys(entries))
	for _, name := range v.MapKeys() {
		names = append(names, name.String())
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		entry := reflect.New(v.Type().Elem()).Elem()
		if err := l.fill(entry, join(key, name), "", entries[name]); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(name), entry)
	}
	return nil
}

func (l loader) set(v reflect.Value, key string, tag reflect.StructTag, saved any) error {
	source, value := "default", any(tag.Get("default"))
	if name := variable(key); l.getenv(name) != "" {
		source, value = name, l.getenv(name)
	} else if saved != nil {
		source, value = l.path, saved
	} else if value == "" {
		l.sources[key] = source
		return nil
	}
	l.sources[key] = source
	if want := assign(v, tag, value); want != "" {
		return fault.New(fault.Invalid, "%s: %s cannot be %q", source, key, display(key, value)).Fix("Give %s.", want)
	}
	return nil
}

// variable is the environment variable that overrides key.
func variable(key string) string {
	return "REINS_" + strings.Map(func(r rune) rune {
		if r == '.' || r == '-' {
			return '_'
		}
		return r
	}, strings.ToUpper(strings.TrimPrefix(key, "harness.")))
}

func join(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}
