package vectorindex

import (
	"context"
	"net/http"

	"github.com/reins/reins/internal/host/httpcall"
	"github.com/reins/reins/internal/remember/embed"
	"github.com/reins/reins/internal/remember/recall"
)

type qdrant struct{ client }

// filter selects a tenant's points that meet all conditions.
func (qdrant) filter(s embed.Space, conditions ...object) object {
	return object{"must": append(conditions, object{"key": "tenant", "match": object{"value": s.Tenant}})}
}

func (qdrant) inBlocks(blocks ...int64) object {
	return object{"key": "block", "match": object{"any": blocks}}
}

func (q qdrant) Collections(ctx context.Context) (names []string, err error) {
	var answer struct {
		Result struct{ Collections []struct{ Name string } }
	}
	err = q.call(ctx, http.MethodGet, "/collections", nil, &answer)
	for _, c := range answer.Result.Collections {
		names = append(names, c.Name)
	}
	return names, err
}

func (q qdrant) Add(ctx context.Context, s embed.Space, points []embed.Point) error {
	if err := q.prepare(ctx, s.Collection, len(points[0].Vector)); err != nil {
		return err
	}
	list := make([]object, len(points))
	for i, p := range points {
		list[i] = object{"id": p.ID, "vector": p.Vector, "payload": object{"tenant": s.Tenant, "block": p.Block}}
	}
	return q.call(ctx, http.MethodPut, "/collections/"+s.Collection+"/points?wait=true", object{"points": list}, nil)
}

// prepare makes whatever is missing of a collection and the indexes of its
// filters, without which a server in strict mode refuses to search.
func (q qdrant) prepare(ctx context.Context, collection string, dimensions int) error {
	var found struct {
		Result struct {
			Indexes object `json:"payload_schema"`
		}
	}
	path := "/collections/" + collection
	err := q.call(ctx, http.MethodGet, path, nil, &found)
	if httpcall.Refused(err) == http.StatusNotFound {
		err = q.call(ctx, http.MethodPut, path, object{"vectors": object{"size": dimensions, "distance": "Cosine"}}, nil)
	}
	if err != nil && httpcall.Refused(err) != http.StatusConflict { // another process was first
		return err
	}
	for field, schema := range map[string]any{"tenant": object{"type": "keyword", "is_tenant": true}, "block": "integer"} {
		if found.Result.Indexes[field] != nil {
			continue
		}
		if err := q.call(ctx, http.MethodPut, path+"/index?wait=true", object{"field_name": field, "field_schema": schema}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (q qdrant) Remove(ctx context.Context, s embed.Space, ids []embed.PointID) error {
	return q.delete(ctx, s, q.filter(s, object{"has_id": ids}))
}

func (q qdrant) Keep(ctx context.Context, s embed.Space, blocks []int64) error {
	filter := q.filter(s)
	if len(blocks) > 0 {
		filter["must_not"] = []object{q.inBlocks(blocks...)}
	}
	return q.delete(ctx, s, filter)
}

func (q qdrant) delete(ctx context.Context, s embed.Space, filter object) error {
	return orEmpty(q.call(ctx, http.MethodPost, "/collections/"+s.Collection+"/points/delete?wait=true", object{"filter": filter}, nil))
}

func (q qdrant) List(ctx context.Context, s embed.Space, block int64) (all []embed.PointID, err error) {
	request := object{"filter": q.filter(s, q.inBlocks(block)), "limit": recall.BlockSize / 16}
	for {
		ids, next, err := q.points(ctx, s, "scroll", request)
		if all = append(all, ids...); err != nil || next == "" {
			return all, err
		}
		request["offset"] = next
	}
}

func (q qdrant) Nearest(ctx context.Context, s embed.Space, blocks []int64, query []float32, n int) ([]embed.PointID, error) {
	ids, _, err := q.points(ctx, s, "query", object{"query": query, "filter": q.filter(s, q.inBlocks(blocks...)), "limit": n})
	return ids, err
}

// points returns the IDs that an operation finds, and where its next page starts.
func (q qdrant) points(ctx context.Context, s embed.Space, operation string, request object) (ids []embed.PointID, next embed.PointID, err error) {
	var answer struct {
		Result struct {
			Points []struct{ ID embed.PointID }
			Next   embed.PointID `json:"next_page_offset"`
		}
	}
	request["with_payload"] = false
	err = q.call(ctx, http.MethodPost, "/collections/"+s.Collection+"/points/"+operation, request, &answer)
	for _, p := range answer.Result.Points {
		ids = append(ids, p.ID)
	}
	return ids, answer.Result.Next, orEmpty(err)
}
