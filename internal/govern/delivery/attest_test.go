package delivery

import (
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/delivery/deliverytest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// handedOver returns a service on which a delivery has just been marked.
func handedOver(t *testing.T, host string, reviewers []string) (*deliverytest.Service, Provider, *Record) {
	s := deliverytest.Start()
	t.Cleanup(s.Close)
	s.With(func(st *deliverytest.State) {
		st.Exists, st.Branch, st.Head = true, "fix", "abc"
		st.Comments = make([]deliverytest.Comment, 4) // the marker is on the third page
	})
	repo := must(ParseRemote("git@"+host+":acme/shop.git", ""))
	to := must(Connect(repo, s.Getenv))
	r := &Record{Version: version, Number: 7, Nonce: "once", Author: must(to.Self(t.Context())), Subject: Subject{
		Repository: repo, Source: repo, Endpoint: s.URL, Base: "main", Branch: "fix", Head: "abc", ReviewPolicy: ReviewPolicy(repo, reviewers),
	}}
	marker := must(r.post(t.Context(), to, must(to.Pull(t.Context(), 7))))
	r.MarkerID, r.PendingAt = marker.ID, marker.At
	return s, to, r
}

func TestAttest(t *testing.T) {
	type state = deliverytest.State
	const approve = "maintainer:APPROVED"
	for name, c := range map[string]struct {
		reviews   string // NAME:STATE, in order
		then      func(*state)
		reviewers []string
		only      string
		want      Verdict
		code      fault.Code
	}{
		"no review":                 {want: Pending},
		"approved":                  {reviews: approve, want: Approved},
		"a remark changes nothing":  {reviews: approve + " maintainer:COMMENTED", want: Approved},
		"by the author":             {reviews: "author:APPROVED", want: Pending},
		"by a visitor":              {reviews: "visitor:APPROVED", want: Pending},
		"by an outsider":            {reviews: "outsider:APPROVED", want: Pending},
		"by a bot":                  {reviews: "maintainer[bot]:APPROVED", only: "github.com", want: Pending},
		"by a listed reviewer":      {reviews: approve, reviewers: []string{"@Maintainer"}, want: Approved},
		"by one who is not listed":  {reviews: approve, reviewers: []string{"maintainer2"}, want: Pending},
		"dismissed":                 {reviews: approve + " maintainer:DISMISSED", want: Pending},
		"changes requested":         {reviews: "maintainer:CHANGES_REQUESTED", want: ChangesRequested},
		"and then approved":         {reviews: "maintainer:CHANGES_REQUESTED " + approve, want: Approved},
		"withdrawn on a later page": {reviews: approve + " visitor:APPROVED author:COMMENTED maintainer:CHANGES_REQUESTED", want: ChangesRequested},
		"another objects first":     {reviews: "maintainer2:CHANGES_REQUESTED " + approve, want: ChangesRequested},
		"a visitor objects":         {reviews: approve + " visitor:CHANGES_REQUESTED", want: Approved},
		"in the marker's second":    {reviews: approve, then: func(s *state) { s.Reviews[0].At = s.Comments[4].At }, want: Pending},
		"before the marker":         {reviews: approve, then: func(s *state) { s.Reviews[0].At = s.Comments[4].At.Add(-time.Second) }, want: Pending},
		"of a commit since undone":  {reviews: approve, then: func(s *state) { s.Reviews[0].Commit, s.Pushed = "other", s.Now.Add(time.Second) }, want: Pending},
		"the head moved":            {reviews: approve, then: func(s *state) { s.Head = "def" }, code: Mismatch},
		"the base changed":          {reviews: approve, then: func(s *state) { s.Base = "release" }, code: Mismatch},
		"closed":                    {reviews: approve, then: func(s *state) { s.Closed = true }, code: Mismatch},
		"marker deleted":            {reviews: approve, then: func(s *state) { s.Comments = s.Comments[:4] }, code: MarkerInvalid},
		"marker edited and undone":  {reviews: approve, then: func(s *state) { s.Comments[4].Edited = s.Now }, code: MarkerInvalid},
		"marker by another":         {reviews: approve, then: func(s *state) { s.Comments[4].Author = "visitor" }, code: MarkerInvalid},
		"another nonce": {reviews: approve, code: MarkerInvalid, then: func(s *state) {
			s.Comments[4].Body = strings.Replace(s.Comments[4].Body, "once", "twice", 1)
		}},
		"marked ready since": {reviews: approve, want: Approved, then: func(s *state) {
			s.Draft, s.Events = false, []deliverytest.Event{{Name: "ready_for_review", At: s.Now}}
		}},
		"a draft only since": {reviews: approve, only: "github.com", code: MarkerInvalid, then: func(s *state) {
			s.Events = []deliverytest.Event{{Name: "convert_to_draft", At: s.Now}}
		}},
	} {
		for _, host := range []string{"github.com", "codeup.aliyun.com"} {
			if c.only != "" && c.only != host {
				continue
			}
			t.Run(host+"/"+name, func(t *testing.T) {
				s, from, r := handedOver(t, host, c.reviewers)
				for review := range strings.FieldsSeq(c.reviews) {
					who, what, _ := strings.Cut(review, ":")
					s.Review(who, what)
				}
				if c.then != nil {
					s.With(c.then)
				}
				got, err := attest(t.Context(), from, r, c.reviewers)
				if c.code != "" && !fault.Is(err, c.code) || c.code == "" && (err != nil || got.Verdict != c.want) {
					t.Errorf("got %+v, %v; want %s%s", got, err, c.want, c.code)
				}
				s.With(func(st *state) {
					if len(st.Writes) != 1 {
						t.Errorf("more than the marker was written: %v", st.Writes)
					}
				})
			})
		}
	}
}

func TestReviewersAndEndpointAreFrozen(t *testing.T) {
	s, from, r := handedOver(t, "github.com", []string{"maintainer2"})
	s.Review("maintainer", "APPROVED")
	if _, err := attest(t.Context(), from, r, nil); !fault.Is(err, Mismatch) {
		t.Errorf("with other reviewers: %v", err)
	}
	_, elsewhere, _ := handedOver(t, "github.com", nil)
	if _, err := attest(t.Context(), elsewhere, r, []string{"maintainer2"}); !fault.Is(err, Mismatch) {
		t.Errorf("with another endpoint: %v", err)
	}
}
