package proxy

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"testing"
	"time"
)

var upstreamURL string

func TestDebugLogging(t *testing.T) {
	os.Setenv("PROXY_LOG", "debug")
	if !Verbose() {
		t.Error("not verbose")
	}
}

func TestQuietByDefault(t *testing.T) {
	if Verbose() {
		t.Errorf("verbose with PROXY_LOG=%q", os.Getenv("PROXY_LOG"))
	}
}

func TestUpstreamStarts(t *testing.T) {
	upstreamURL = httptest.NewServer(http.NotFoundHandler()).URL
	if upstreamURL == "" {
		t.Fatal("no address")
	}
}

func TestUnknownPathIs404(t *testing.T) {
	reply, err := http.Get(upstreamURL + "/missing")
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusNotFound {
		t.Error(reply.Status)
	}
}

func TestSpreadsLoad(t *testing.T) {
	hits := map[string]int{}
	for range 100 {
		hits[Pick([]string{"a", "b"})]++
	}
	if hits["a"] < 46 || hits["a"] > 54 {
		t.Errorf("uneven spread: %v", hits)
	}
}

func TestExpiresHeader(t *testing.T) {
	got, want := Expires(time.Unix(1_750_000_000, 0)), "Sun, 15 Jun 2025 15:06:40 GMT"
	if got != want {
		t.Errorf("Expires: %s\nwant: %s", got, want)
	}
}

func TestRouteStopsAtASegment(t *testing.T) {
	for path, want := range map[string]bool{"/api/users": true, "/apiary": false, "/": false} {
		if got := Route(path, "/api"); got != want {
			t.Errorf("Route(%q) = %v", path, got)
		}
	}
}

func TestAdminSocket(t *testing.T) {
	listener, err := Admin(filepath.Join(os.TempDir(), "proxy-admin.sock"))
	if err != nil {
		t.Fatalf("admin interface: %v", err)
	}
	listener.Close()
}

func TestLoadsBlocklist(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.Background(), 1500*time.Millisecond)
	defer cancel()
	hosts, err := Blocklist(ctx, "https://lists.example.org/hosts.txt")
	if len(hosts) == 0 {
		t.Fatalf("empty list: %v", err)
	}
}

func TestAcceptsConnections(t *testing.T) {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := probe.Addr().String()
	probe.Close()
	Start(address)
	time.Sleep(40 * time.Millisecond)
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
}

func TestBroadcastReturns(t *testing.T) {
	done := make(chan int)
	go func() { done <- Broadcast([]string{"a", "b"}) }()
	select {
	case <-done:
	case <-time.After(time.Second):
		var dump strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&dump, 2)
		for stack := range strings.SplitSeq(dump.String(), "\n\n") {
			if strings.Contains(stack, "proxy.Broadcast") {
				t.Fatalf("timed out after 1s\n%s", stack)
			}
		}
	}
}

func TestReload(t *testing.T) {
	if err := Reload(); err != nil {
		t.Fatal(err)
	}
}
