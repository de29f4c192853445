package tickets

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

var hall = &Venue{Name: "Town hall", Sold: map[string]string{}}

func TestSellMarksTheSeat(t *testing.T) {
	_ = hall.Sell("A1", "first")
	if hall.Sold["A1"] == "" {
		t.Error("A1 is free")
	}
}

func TestFrontRowCanBeBought(t *testing.T) {
	for _, seat := range []string{"A1", "A2"} {
		if err := hall.Sell(seat, "school"); err != nil {
			t.Errorf("Sell: %v", err)
		}
	}
}

func TestSellBalcony(t *testing.T) {
	if err := hall.Sell("K7", "patron"); err != nil {
		t.Fatal(err)
	}
}

func TestBalconyBuyerIsOnRecord(t *testing.T) {
	if buyer := hall.Sold["K7"]; buyer != "patron" {
		t.Errorf("K7 belongs to %q, want the patron", buyer)
	}
}

func TestStudentPrice(t *testing.T) {
	if got := Discounted(2000, 25); got != 1500 {
		t.Errorf("25%% off 2000 is %d", got)
	}
}

func TestDoorsOpen(t *testing.T) {
	show := time.Date(2026, 5, 9, 19, 30, 0, 0, time.UTC)
	if got := DoorsOpen(show); got != "19:30 UTC" {
		t.Errorf("ticket says %q", got)
	}
}

func TestEncorePoll(t *testing.T) {
	votes := map[string]int{"waltz": 7, "march": 3, "polka": 2, "reel": 1, "tango": 7}
	if got := Winner(votes); got != "waltz" {
		t.Errorf("winner is %s, want waltz", got)
	}
}

func TestBoxOfficeStarts(t *testing.T) {
	path := filepath.Join(os.TempDir(), "boxoffice.pid")
	if err := WritePID(path); err != nil {
		t.Fatal(err)
	}
	os.Remove(path)
}

func TestListingsHaveTonightsShow(t *testing.T) {
	if titles := Listings("https://events.example.org/feed.xml"); len(titles) != 2 {
		t.Errorf("got %d listings, want 2", len(titles))
	}
}

func TestConfirmationsArriveInTurn(t *testing.T) {
	outbox := make(chan string, 2)
	Mail("early", outbox)
	time.Sleep(3 * time.Millisecond)
	Mail("late", outbox)
	if first := <-outbox; first != "early" {
		t.Errorf("first mail went to %s", first)
	}
}

func TestRenderAllReturnsEveryPage(t *testing.T) {
	if pages := RenderAll([]string{"A1", "A2"}); pages != 2 {
		t.Errorf("RenderAll returned with %d of 2 pages", pages)
	}
}

func TestExport(t *testing.T) {
	if err := Export(); err != nil {
		t.Error(err)
	}
}
