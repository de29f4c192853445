package mailroom

import (
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

func TestLetterFindsItsPigeonhole(t *testing.T) {
	if _, err := Pigeonhole("Accounts", 200*time.Millisecond); err != nil {
		t.Fatal(err)
	}
}

func TestSackArrivesIntact(t *testing.T) {
	sack := map[string]bool{"bill": true, "card": true, "flyer": true, "parcel": false, "writ": true}
	var letters []string
	for item, flat := range sack {
		if flat {
			letters = append(letters, item)
		}
	}
	if err := Receive(letters, crc32.ChecksumIEEE([]byte("bill\ncard\nflyer\nwrit"))); err != nil {
		t.Fatal(err)
	}
}

func TestMeterTakesCredit(t *testing.T) {
	TopUp("meter0", 500)
	if credit["meter0"] == 0 {
		t.Error("no credit")
	}
}

func TestFirstClassStamp(t *testing.T) {
	if err := Charge("meter0", 85); err != nil {
		t.Fatal(err)
	}
}

func TestFrankOneLetter(t *testing.T) {
	before := franked.Load()
	Frank()
	if franked.Load() != before+1 {
		t.Error("not counted")
	}
}

func TestFourClerksFrankAtOnce(t *testing.T) {
	var clerks sync.WaitGroup
	for range 4 {
		clerks.Add(1)
		go func() { defer clerks.Done(); Frank() }()
	}
	clerks.Wait()
	if got := franked.Load(); got != 4 {
		t.Errorf("4 concurrent letters were counted as %d", got)
	}
}

func TestCourierQuote(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "4.20") }))
	defer server.Close()
	time.Sleep(5 * time.Millisecond)
	courier := NewCourier()
	courier.Rates = server.URL
	if _, err := courier.Quote(); err != nil {
		t.Fatalf("%s: %v", server.URL, err)
	}
}

func TestPostageForALetter(t *testing.T) {
	now := time.Now()
	if day, weight := Postage(20, now); weight != 20 {
		t.Errorf("charged for %d g on %s at %s", weight, day, now.Format("15:04 MST"))
	}
}
