package warehouse

import (
	"slices"
	"sync"
	"testing"
	"time"
)

func TestReceiveRaisesStock(t *testing.T) {
	before := OnHand("bolt")
	Receive("bolt", 40)
	if OnHand("bolt") != before+40 {
		t.Fatal("stock did not rise")
	}
}

func TestReturnsGoBackOnTheShelf(t *testing.T) {
	Receive("bolt", 2)
	if got := OnHand("bolt"); got != 2 {
		t.Errorf("OnHand(bolt) = %d, want 2", got)
	}
}

func TestAddCarrier(t *testing.T) {
	AddCarrier("post")
	if !slices.Contains(carriers, "post") {
		t.Fatal("carrier was not added")
	}
}

func TestCheapestCarrier(t *testing.T) {
	name, err := Cheapest()
	if err != nil || name != "post" {
		t.Fatalf("Cheapest() = %q, %v", name, err)
	}
}

func TestPickList(t *testing.T) {
	got := PickList(map[string]int{"bolt": 4, "nut": 2, "rivet": 1, "screw": 6, "washer": 8})
	want := []string{"4x bolt", "2x nut", "1x rivet", "6x screw", "8x washer"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPartPalletCounts(t *testing.T) {
	if got := Pallets(50, 24); got != 3 {
		t.Errorf("Pallets(50, 24) = %d, want 3", got)
	}
}

func TestFreshOrderShipsToday(t *testing.T) {
	if !ShipsToday(time.Now()) {
		t.Error("order was put off")
	}
}

func TestScannerComesUp(t *testing.T) {
	listener, err := Scanner("127.0.0.1:19100")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
}

func TestTrackParcel(t *testing.T) {
	status, err := Track("JD0146")
	if err != nil {
		t.Fatalf("Track: %v", err)
	}
	if status != "delivered" {
		t.Errorf("status = %s", status)
	}
}

func TestLabelIsPrinted(t *testing.T) {
	var printer Printer
	printer.Queue()
	time.Sleep(40 * time.Millisecond)
	if n := printer.Printed.Load(); n != 1 {
		t.Errorf("printed %d labels, want 1", n)
	}
}

func TestStockNeverGoesNegative(t *testing.T) {
	var bin Bin
	bin.Left.Store(1)
	var pickers sync.WaitGroup
	for range 2 {
		pickers.Add(1)
		go func() { defer pickers.Done(); bin.Reserve() }()
	}
	pickers.Wait()
	if left := bin.Left.Load(); left != 0 {
		t.Errorf("%d left in the bin", left)
	}
}
