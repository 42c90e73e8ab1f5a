package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/internal/store/sqlstore"
	"github.com/reins/reins/memory"
)

// codingRows reads a file of the coding set; its README describes them.
func codingRows(tb testing.TB, name string) (rows [][]string) {
	data, err := os.ReadFile("testdata/coding/" + name)
	recallCheck(tb, err)
	for line := range strings.Lines(string(data)) {
		rows = append(rows, strings.SplitN(strings.TrimSpace(line), " | ", 3))
	}
	return rows
}

func codingMemory(tb testing.TB) (records []memory.Record, messages []memory.Message) {
	for i, row := range codingRows(tb, "memory.txt") {
		if session, role, ok := strings.Cut(row[1], "/"); ok {
			messages = append(messages, memory.Message{Session: session, Role: role, SourceRef: row[0], Text: row[2]})
			continue
		}
		r := recallRecord(i, row[2])
		r.SourceRef, r.Type = row[0], memory.Type(row[1])
		records = append(records, r)
	}
	return records, messages
}

// codingScore returns, for each class, the percentage of expected texts among
// the first five results, and ("CLASS/gated") among the first five that count as
// relevant. An unrelated query scores when none does. "noise" is the mean number of
// other texts that count as relevant to a related query.
func codingScore(tb testing.TB, file string, ask func(memory.Query) (memory.Recall, error)) map[string]float64 {
	sums, counts := map[string]float64{}, map[string]float64{}
	for _, row := range codingRows(tb, file) {
		for class, gated := range map[string]bool{row[0]: false, row[0] + "/gated": true} {
			if !gated && row[1] == "-" {
				continue
			}
			found, err := ask(memory.Query{Text: row[2], Limit: 5, Relevant: gated})
			recallCheck(tb, err)
			var names []string
			for _, r := range found.Results {
				names = append(names, r.SourceRef)
			}
			if gated && row[1] != "-" {
				counts["noise"]++
				sums["noise"] += float64(len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(strings.Split(row[1], ","), name) })))
			}
			if len(names) == 0 {
				names = []string{"-"}
			}
			for expected := range strings.SplitSeq(row[1], ",") {
				if counts[class]++; slices.Contains(names, expected) {
					sums[class] += 100
				} else if testing.Verbose() {
					fmt.Printf("%s: %q finds %s and not %s\n", class, row[2], names, expected)
				}
			}
		}
	}
	for class, n := range counts {
		sums[class] /= n
	}
	return sums
}

func codingStore(tb testing.TB) *sqlstore.Memory {
	store := recallStore(tb, tb.TempDir())
	records, messages := codingMemory(tb)
	_, _, err := store.AddRecords(tb.Context(), recallScope, "", records)
	recallCheck(tb, err)
	_, err = store.AddMessages(tb.Context(), recallScope, messages)
	recallCheck(tb, err)
	return store
}

func codingRanker(tb testing.TB) func(memory.Query) (memory.Recall, error) {
	store := codingStore(tb)
	return func(q memory.Query) (memory.Recall, error) {
		return (&recall.Ranker{Index: store}).Search(tb.Context(), recallScope, "", q)
	}
}

// BenchmarkCodingHeldOut scores prompts that nothing is tuned on. No test has a
// floor on them, since a floor would invite that.
func BenchmarkCodingHeldOut(b *testing.B) {
	ask := codingRanker(b)
	for b.Loop() {
		for class, score := range codingScore(b, "held-out.txt", ask) {
			b.ReportMetric(score, class)
		}
	}
}

// BenchmarkCodingSmallTalk gives the shop's memory LoCoMo's questions and turns,
// which are about people's lives. Of those that share a word with a record, it
// reports the percentage that find one relevant. Nothing is tuned on it.
func BenchmarkCodingSmallTalk(b *testing.B) {
	ask, prompts := codingRanker(b), map[string][]string{}
	for _, c := range locomoLoad(b) {
		for _, q := range c.questions {
			prompts["questions"] = append(prompts["questions"], q.text)
		}
		turns, err := os.ReadFile(c.transcript)
		recallCheck(b, err)
		for _, turn := range gjson.GetBytes(turns, "..#.content").Array() {
			prompts["turns"] = append(prompts["turns"], turn.Str)
		}
	}
	for b.Loop() {
		for class, texts := range prompts {
			finding := map[bool]float64{}
			for _, text := range texts {
				for _, gated := range []bool{false, true} {
					found, err := ask(memory.Query{Text: text, Limit: 1, Relevant: gated, Kind: memory.KindRecord})
					recallCheck(b, err)
					finding[gated] += float64(len(found.Results))
				}
			}
			b.ReportMetric(finding[false], class)
			b.ReportMetric(100*finding[true]/finding[false], class+"-injected-%")
		}
	}
}

// TestCodingSet keeps the ranker useful for code, whatever is done for LoCoMo.
func TestCodingSet(t *testing.T) {
	scores := codingScore(t, "queries.txt", codingRanker(t))
	for class, floor := range map[string]float64{
		"keyword": 100, "keyword/gated": 95, "identifier": 100, "identifier/gated": 95,
		"task": 95, "task/gated": 85, "paraphrase": 60, "paraphrase/gated": 30, "unrelated/gated": 100,
		"stray/gated": 90, "terse/gated": 85,
	} {
		if t.Logf("%-17s %5.1f", class, scores[class]); scores[class] < floor {
			t.Errorf("%s scores %.1f, below %.0f", class, scores[class], floor)
		}
	}
	if t.Logf("noise %.2f", scores["noise"]); scores["noise"] > 0.7 {
		t.Errorf("a related query finds %.2f other texts", scores["noise"])
	}
}
