package api_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMemory(t *testing.T) {
	r := newRig(t).serve()
	c := r.owner
	const warning = `POST /api/memory/records {"text":"Never run npm install here; use pnpm","type":"warning","cites":["a.txt:1-1"]}`
	id := c.want(200, warning, "changed", "true", "source_kind", "human").Get("id").Str
	record := "/api/memory/records/" + id
	c.want(200, warning, "changed", "false", "id", id)
	c.want(200, `POST /api/memory/records {"text":"Invoices are rounded once","by_agent":true}`, "source_kind", "agent")
	if found := c.want(200, `POST /api/memory/recall {"query":"pnpm","explain":true}`, "results.0.citations.0.record_id", id, "results.0.provenance", "runtime"); !found.Get("results.0.why.0").Exists() {
		t.Errorf("no explanation in %s", found)
	}
	c.want(200, `POST /api/memory/precheck {"command":"npm install"}`, "warnings.0.record_id", id)
	if prompt := c.want(200, `POST /api/memory/context {"task":"install with pnpm","include_local":true}`).Get("prompt").Str; !strings.Contains(prompt, "use pnpm") {
		t.Errorf("the prompt is %q", prompt)
	}
	next := c.want(200, "GET /api/memory/records?limit=1", "records.#", "1").Get("next_cursor").Str
	c.want(200, "GET /api/memory/records?limit=1&cursor="+next, "records.0.id", next, "next_cursor", "")

	must(t, os.WriteFile(filepath.Join(r.dir, "a.txt"), []byte("changed\n"), 0o644))
	c.want(200, "GET /api/memory/stale", "records.0.id", id)
	c.want(200, "POST "+record+`/confirm {"cites":["a.txt:1-1"]}`, "changed", "true")
	c.want(200, "GET /api/memory/stale", "records", "[]")
	c.want(200, "PATCH "+record+` {"title":"Packages"}`, "title", "Packages", "type", "warning")
	c.want(200, "POST "+record+`/feedback {"feedback":"unhelpful"}`, "feedback", "unhelpful")
	c.want(200, `POST /api/memory/recall {"query":"pnpm","relevant":true}`, "results", "[]")
	c.want(200, "GET "+record+"/history")
	c.want(200, "POST /api/memory/proposals/"+id+"/promote")
	c.want(200, "GET /api/memory/records?destination=repo", "records.#", "1")

	const talk = `POST /api/memory/messages {"session_id":"s1","messages":[{"id":"m1","role":"user","content":"The heron nests in April"}]}`
	c.want(200, talk, "messages", "1")
	c.want(200, talk, "messages", "0", "known", "1")
	c.want(422, `POST /api/memory/messages {"messages":[{"role":"user"}]}`, "error_code", "invalid_input")
	said := c.want(200, `POST /api/memory/recall {"query":"heron"}`, "results.0.source_ref", "m1", "results.0.message.session_id", "s1")
	c.want(200, "DELETE /api/memory/records/"+said.Get("results.0.id").Str)
	c.want(200, `POST /api/memory/recall {"query":"heron"}`, "results", "[]")
}
