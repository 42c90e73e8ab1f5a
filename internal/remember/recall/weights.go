package recall

import "slices"

// A signal is one reason to rank a doc high or low. A score is the sum of the
// signals, each times its weight.
type signal int

const (
	wordsSignal     signal = iota // BM25
	coverageSignal                // the share of the query's words that it has
	completeSignal                // it has them all
	phraseSignal                  // it has them side by side
	neighbourSignal               // words that it lacks and the messages around it have
	passageSignal                 // all that those messages have together
	replySignal                   // words of the question that it answers
	sequelSignal                  // words of the message that it carries on from
	sessionSignal                 // the best match in its conversation
	firstSignal                   // words that it brings up first
	ownSignal                     // words that its speaker says in the first person
	speakerSignal
	timeSignal
	answerSignal    // it has the kind of thing that is asked for
	substanceSignal // how much it adds to the conversation
	namesSignal
	openingSignal
	questionSignal
	meaningSignal
	topicSignal    // the closest meaning in its conversation
	vicinitySignal // the closest meaning among it and its neighbours
	pathSignal
	recordSignal // admitted memory comes before talk, and more so when confirmed
	staleSignal
	feedbackSignal
	varietySignal // better results come from the same conversation, or are on the same subject
	currentSignal // it has replaced a better match
	signalCount
)

type vector [signalCount]float64

// The weights are log odds. bench/locomo_test.go measures what each adds.
var signals = [signalCount]struct {
	name   string
	weight float64
}{
	wordsSignal:     {"words", 3.2},
	coverageSignal:  {"coverage", 1.8},
	completeSignal:  {"complete", 1.5},
	phraseSignal:    {"phrase", 0.5},
	neighbourSignal: {"neighbours", 3.5},
	passageSignal:   {"passage", 0.9},
	replySignal:     {"reply", 0.9},
	sequelSignal:    {"sequel", 0.6},
	sessionSignal:   {"session", 1.3},
	firstSignal:     {"first", 0.5},
	ownSignal:       {"own", 0.6},
	speakerSignal:   {"speaker", 2.7},
	timeSignal:      {"time", 4.5},
	answerSignal:    {"answer", 1.7},
	substanceSignal: {"substance", 0.6},
	namesSignal:     {"names", 0.6},
	openingSignal:   {"opening", 0.5},
	questionSignal:  {"question", -0.6},
	meaningSignal:   {"meaning", 1},
	topicSignal:     {"topic", 1.8},
	vicinitySignal:  {"vicinity", 2},
	pathSignal:      {"path", 6},
	recordSignal:    {"record", 2},
	staleSignal:     {"stale", 1},
	feedbackSignal:  {"feedback", 1},
	varietySignal:   {"variety", -0.05},
	currentSignal:   {"current", 1},
}

const (
	saturation = 0.9 // k1 of BM25
	lengthBias = 0.4 // b of BM25
	topicBias  = 0.7 // how much more a word counts for coming in runs

	nameShare   = 0.1 // a speaker's name in a text is mostly a greeting
	dateShare   = 0.3 // the words of a date, which also counts as a date
	vagueShare  = 0.6 // words that any request may have, however rare they are here
	joinedShare = 0.8 // two words of the query read as one, which is a guess
	threadShare = 0.4 // words borrowed from the conversation

	topicSpan  = 8 // messages for which a word stays current
	toldWithin = 7 // days after an event in which people mention it
)

// carry is how much of a word passes to a message from the one that is
// 1, 2, 3 or 4 places before it, and after it.
var carry = [reach]struct{ before, after float64 }{{0.7, 0.55}, {0.7, 0.5}, {0.45, 0.35}, {0.45, 0.35}}

// sessionCarry is how much passes from anywhere else in the conversation.
const sessionCarry = 0.25

func weightsWithout(names []string) (weights vector) {
	for i, s := range signals {
		if !slices.Contains(names, s.name) {
			weights[i] = s.weight
		}
	}
	return weights
}
