// Package entity arranges records by what they are about. Only what people
// decided is stored: aliases, places in the tree, and their own words. All else
// is derived from the records on each read, so a page is never out of date, keeps
// nothing that was forgotten, and cannot overwrite an edit.
package entity

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/internal/remember/words"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/memory"
)

// A Kind says what a note holds.
type Kind string

// The kinds, with what a note's Name and Text are.
const (
	Alias  Kind = "alias"  // a name; the entity that it stands for
	Page   Kind = "page"   // an entity; what a person wrote of it
	Parent Kind = "parent" // an entity or a record's ID; the node above it
)

// A Note is one thing that a person decided.
type Note struct {
	Kind       Kind
	Name, Text string
}

// A Store holds notes.
type Store interface {
	// Notes returns the text of each note of a kind, by name.
	Notes(ctx context.Context, sc scope.Scope, kind Kind) (map[string]string, error)
	// SetNotes stores all of the notes or none. One with no text is removed.
	SetNotes(ctx context.Context, sc scope.Scope, notes ...Note) error
}

// An Entity is something that records are about.
type Entity struct {
	Name     string          `json:"name"`
	Aliases  []string        `json:"aliases"`
	Overview string          `json:"overview,omitempty"` // a model's, if one was asked
	Note     string          `json:"note"`
	Records  []memory.Record `json:"records"` // those that hold, oldest first
	Former   []memory.Record `json:"former"`  // those that were superseded
}

// An Atlas is the entities of a project.
type Atlas struct {
	entities                map[string]*Entity
	aliases, pages, parents map[string]string
	records                 []memory.Record     // live
	about                   map[string][]string // by record, the likeliest first
}

// Load derives the entities of the records that a Keeper sees.
func Load(ctx context.Context, store Store, k *record.Keeper) (_ *Atlas, err error) {
	a := &Atlas{entities: map[string]*Entity{}, about: map[string][]string{}}
	for kind, notes := range map[Kind]*map[string]string{Alias: &a.aliases, Page: &a.pages, Parent: &a.parents} {
		if *notes, err = store.Notes(ctx, k.Scope, kind); err != nil {
			return nil, err
		}
	}
	var all []memory.Record
	if err := k.Each(ctx, record.Filter{}, func(r memory.Record) bool {
		all = append(all, r)
		return true
	}); err != nil {
		return nil, err
	}
	slices.Reverse(all)
	for name, note := range a.pages {
		a.entity(name).Note = note
	}
	for _, alias := range slices.Sorted(maps.Keys(a.aliases)) {
		e := a.entity(alias)
		e.Aliases = append(e.Aliases, alias)
	}
	for _, r := range all {
		if r.Live(k.Now()) {
			for _, name := range named(r) {
				a.entity(name)
			}
		}
	}
	for _, r := range all {
		a.file(r, r.Live(k.Now()))
	}
	return a, nil
}

// Key is the spelling under which a name is kept.
func Key(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }

func (a *Atlas) resolve(name string) string { return cmp.Or(a.aliases[Key(name)], Key(name)) }

func (a *Atlas) entity(name string) *Entity {
	name = a.resolve(name)
	if a.entities[name] == nil {
		a.entities[name] = &Entity{Name: name, Aliases: []string{}, Records: []memory.Record{}, Former: []memory.Record{}}
	}
	return a.entities[name]
}

// file puts a record on the page of each entity that it mentions.
func (a *Atlas) file(r memory.Record, live bool) {
	mentions, fields := named(r), strings.Fields(record.Statement(r))
	for i := range fields {
		for n := 1; n <= 3 && i+n <= len(fields); n++ {
			mentions = append(mentions, bare(strings.Join(fields[i:i+n], " ")))
		}
	}
	for _, name := range mentions {
		e := a.entities[a.resolve(name)]
		if e == nil || slices.Contains(a.about[r.ID], e.Name) {
			continue
		}
		if a.about[r.ID] = append(a.about[r.ID], e.Name); live {
			e.Records = append(e.Records, r)
		} else if r.Status == memory.Superseded {
			e.Former = append(e.Former, r)
		}
	}
	if live {
		a.records = append(a.records, r)
	}
}

func bare(word string) string {
	return strings.TrimSuffix(strings.TrimRight(strings.TrimLeft(word, "\"'`(*"), "\"'`)*.,;:!?"), "'s")
}

// named returns the entities that a record brings up: its tags and paths, the
// names in it, the program of each command, and failing those its subject.
func named(r memory.Record) []string {
	names := slices.Concat(r.Tags, record.Bindings(r))
	opening, subject := true, ""
	for field := range strings.FieldsSeq(r.Text) {
		word := bare(field)
		terms := words.Terms(word)
		if len(terms) > 0 && !words.Vague(terms[len(terms)-1]) && len(word) > 1 && len(word) <= 64 && unicode.IsLetter([]rune(word)[0]) {
			rest := string([]rune(word)[1:])
			if field[0] == '`' || rest != strings.ToLower(rest) || !opening && word != strings.ToLower(word) ||
				strings.ContainsAny(word, "_/") || len(path.Ext(word)) > 2 {
				names = append(names, word)
			}
			subject = cmp.Or(subject, word)
		}
		opening = strings.ContainsAny(field[len(field)-1:], ".:!?")
	}
	if len(names) == 0 && subject != "" {
		return []string{subject}
	}
	return names
}

// Entities lists them by name.
func (a *Atlas) Entities() []*Entity {
	all := slices.AppendSeq([]*Entity{}, maps.Values(a.entities))
	slices.SortFunc(all, func(a, b *Entity) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Find returns the entity that has a name or an alias.
func (a *Atlas) Find(name string) (*Entity, error) {
	if e := a.entities[a.resolve(name)]; e != nil {
		return e, nil
	}
	return nil, fault.New(fault.NotFound, "no entity is called %q", name).Fix("`reins memory entity` lists them, and `reins remember --tag` makes one.")
}

// Merge returns the notes that make other one more name of an entity. What was
// written on both pages is kept. With no entity, other stands alone again.
func (a *Atlas) Merge(other, into string) ([]Note, error) {
	if other = Key(other); other == "" {
		return nil, fault.New(fault.Usage, "the name is empty").Fix("Give a name.")
	}
	if into == "" {
		return []Note{{Alias, other, ""}}, nil
	}
	e, err := a.Find(into)
	if err != nil || other == e.Name {
		return nil, err
	}
	notes := []Note{
		{Alias, other, e.Name}, {Page, other, ""}, {Parent, other, ""},
		{Page, e.Name, strings.TrimSpace(e.Note + "\n\n" + a.pages[other])},
	}
	for alias, name := range a.aliases {
		if name == other {
			notes = append(notes, Note{Alias, alias, e.Name})
		}
	}
	return notes, nil
}

// Markdown is the entity's page.
func (e *Entity) Markdown() string {
	page := "# " + e.Name + "\n"
	if len(e.Aliases) > 0 {
		page += "\nAlso called " + strings.Join(e.Aliases, ", ") + ".\n"
	}
	if e.Note != "" {
		page += "\n" + e.Note + "\n"
	}
	if e.Overview != "" {
		page += "\n## In short, by a model\n\n" + e.Overview + "\n"
	}
	return page + section("Known", e.Records) + section("No longer so", e.Former)
}

func section(heading string, records []memory.Record) string {
	if len(records) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n## " + heading + "\n\n")
	for _, r := range records {
		b.WriteString("- " + strings.ReplaceAll(record.Statement(r), "\n", "\n  ") + " (" + r.ID + ", " + string(r.Confidence) + ")\n")
	}
	return b.String()
}
