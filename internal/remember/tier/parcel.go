package tier

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/record"
	"github.com/reins/reins/memory"
)

const parcelFormat = 1

// A Parcel is what one object holds, as gzipped JSON: a record and its earlier
// revisions, or messages of one conversation.
type Parcel struct {
	Format    int              `json:"format"`
	Record    *memory.Record   `json:"record,omitempty"`
	Revisions []memory.Record  `json:"revisions,omitempty"`
	Messages  []memory.Message `json:"messages,omitempty"`
}

// seal returns the object, and a stub that describes it.
func (p Parcel) seal() ([]byte, Stub, error) {
	p.Format = parcelFormat
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	err := errors.Join(json.NewEncoder(w).Encode(p), w.Close())
	s, sketcher := Stub{Bytes: b.Len(), Hash: digest(b.Bytes())}, newSketcher()
	if r := p.Record; r != nil {
		s.Kind, s.Name = Record, strings.ToLower(r.ID)
		sketcher.add(r.ID, strings.Join(slices.Concat([]string{record.Statement(*r)}, r.Tags, r.Paths), "\n"))
	}
	for _, m := range p.Messages {
		s.Kind, s.Name = Conversation, m.Session
		sketcher.add(m.ID, m.Name+"\n"+m.Text)
	}
	s.Sketch = sketcher.end()
	return b.Bytes(), s, err
}

// open reads an object, unless it differs from the one that was sealed.
func (s Stub) open(object []byte) (p Parcel, err error) {
	damaged := fault.New(Damaged, "the archive's copy of %s %s is damaged", s.Kind, s.Name).
		Fix("Nothing here was changed. Check the server, or put back the object %s.json.gz from a backup.", s.ID)
	if digest(object) != s.Hash {
		return p, damaged
	}
	r, err := gzip.NewReader(bytes.NewReader(object))
	if err == nil {
		err = json.NewDecoder(r).Decode(&p)
	}
	if p.Format > parcelFormat {
		return p, newerFormat("the archived "+string(s.Kind)+" "+s.Name, p.Format, parcelFormat)
	}
	if err != nil {
		return p, damaged
	}
	return p, nil
}
