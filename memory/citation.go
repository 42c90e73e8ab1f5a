package memory

// A Citation says where a record comes from. A field that is nil is null in JSON.
type Citation struct {
	RecordID    string      `json:"record_id"`
	Type        Type        `json:"memory_type"`
	ScopeKind   string      `json:"scope_kind"`
	Provenance  Provenance  `json:"provenance"`
	Destination Destination `json:"destination"`
	Visibility  string      `json:"visibility"` // "repo" or "private"
	SourceKind  *string     `json:"source_kind"`
	SourceRef   *string     `json:"source_ref"`
	File        *string     `json:"file"`  // of a Repo record
	Paths       []string    `json:"paths"` // that it is bound to or cites
}

// Provenance says which copy of a memory is the true one.
type Provenance string

// The provenances.
const (
	Git     Provenance = "git"     // a file that the team reviews; the database only indexes it
	Runtime Provenance = "runtime" // the database
)
