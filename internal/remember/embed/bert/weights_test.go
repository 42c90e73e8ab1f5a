package bert

import (
	"encoding/binary"
	"testing"
)

func FuzzWeights(f *testing.F) {
	f.Add(`{"a":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}}`, uint8(24), int8(0))
	f.Add(`{"a":{"dtype":"F32","shape":[2,3],"data_offsets":[-4,20]}}`, uint8(20), int8(-1))
	f.Fuzz(func(t *testing.T, header string, size uint8, slip int8) {
		w := weights{file: append(binary.LittleEndian.AppendUint64(nil, uint64(len(header)+int(slip))), header+string(make([]byte, size))...)}
		if w.readHeader() != nil {
			return
		}
		if got := w.floats("a", 2, 3); w.err == nil && (len(got) != 6 || len(w.data) < 24) {
			t.Errorf("%d numbers came from %d bytes", len(got), len(w.data))
		}
	})
}
