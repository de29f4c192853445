package ferry

import (
	"slices"
	"sync"
	"testing"
	"time"
)

func TestEveryVehicleSails(t *testing.T) {
	ramp := NewRamp()
	for _, vehicle := range []string{"bus", "van", "car", "bike"} {
		ramp.Accept(vehicle)
	}
	time.Sleep(25 * time.Millisecond)
	if aboard := ramp.LoadRemaining(); aboard != 4 {
		t.Errorf("only %d of 4 aboard after 25ms", aboard)
	}
}

func TestCabinsAreBookedSideBySide(t *testing.T) {
	var desk Desk
	var agents sync.WaitGroup
	for _, name := range []string{"north", "south", "east"} {
		agents.Add(1)
		go func() {
			defer desk.Book(name)
			defer agents.Done()
		}()
	}
	agents.Wait()
	if booked := desk.Manifest(); booked != 3 {
		t.Errorf("%d cabins for 3 bookings: one overwrote another", booked)
	}
}

func TestClearedToLeave(t *testing.T) {
	if err := Clearance(t.Context(), 30); err != nil {
		t.Fatal(err)
	}
}

func TestNextSailing(t *testing.T) {
	sailings := map[string]int{"Tern": 7, "Puffin": 12, "Skua": 17, "Gannet": 22}
	const tenInTheMorning = 1772445600
	if ship := Next(sailings, time.Unix(tenInTheMorning, 0)); ship != "Puffin" {
		t.Errorf("picked %s from %v, want Puffin", ship, sailings)
	}
}

func TestPlacardListsTheDecks(t *testing.T) {
	if got := Placard(map[string]int{"A": 40, "B": 60, "C": 20}); got != "A B C" {
		t.Errorf("decks are out of order: %q", got)
	}
}

func TestBothTanksAreTrimmed(t *testing.T) {
	if statuses := Ballast(2); !slices.Equal(statuses, []int{0, 0}) {
		t.Errorf("pumps got in each other's way: %v", statuses)
	}
}
