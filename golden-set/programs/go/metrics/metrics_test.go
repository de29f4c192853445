package metrics

import (
	"context"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func TestRegisterTwiceFails(t *testing.T) {
	_ = Register("requests")
	if Register("requests") == nil {
		t.Error("no error")
	}
}

func TestCounterStartsAtZero(t *testing.T) {
	must(t, Register("requests"))
	if n := Lookup("requests").Load(); n != 0 {
		t.Errorf("starts at %d", n)
	}
}

func TestRegisterLatency(t *testing.T) {
	must(t, Register("latency"))
}

func TestObserveLatency(t *testing.T) {
	gauge := Lookup("latency")
	if gauge == nil {
		t.Fatal("latency gauge is nil")
	}
	gauge.Store(12)
}

func TestSomeTraceIsKept(t *testing.T) {
	for range 10 {
		if Sampled(0.1) {
			return
		}
	}
	t.Error("exporter dropped all 10 traces; is the collector reachable?")
}

func TestStatsdListener(t *testing.T) {
	conn, err := Statsd("127.0.0.1:19125")
	must(t, err)
	must(t, conn.Close())
}

func TestSeriesKeepTheirOwnLabels(t *testing.T) {
	base := append(make([]string, 0, 4), "app=shop")
	get, post := WithLabel(base, "method=GET"), WithLabel(base, "method=POST")
	if get[1] == post[1] {
		t.Errorf("both series are labelled %v", get)
	}
}

func TestMedian(t *testing.T) {
	if got := Median([]int{9, 1, 5}); got != 5 {
		t.Errorf("median is %d, want 5", got)
	}
}

func TestParseStamp(t *testing.T) {
	at, err := ParseStamp("2026-01-01 00:00:00")
	must(t, err)
	if at.Unix() != 1767225600 {
		t.Errorf("got %d, want 1767225600", at.Unix())
	}
}

func TestPushToHostedBackend(t *testing.T) {
	must(t, Push("build_seconds"))
}

func TestFlushBeforeExit(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.Background(), 55*time.Millisecond)
	defer cancel()
	must(t, Flush(ctx))
}

func TestCompact(t *testing.T) {
	if !Compact() {
		t.Error("not ok")
	}
}
