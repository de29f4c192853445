package app;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SearchTest {
  private Search search;

  @BeforeEach
  void create() {
    search = new Search();
  }

  @Test
  void stopsCleanly() throws InterruptedException {
    Search.INDEXER.shutdown();
    assertTrue(Search.INDEXER.awaitTermination(5, TimeUnit.SECONDS));
  }

  @Test
  void countsTheWordsOfADocument() throws Exception {
    assertEquals(3, Search.index("to the lighthouse").get());
  }

  @Test
  void learnsASynonym() {
    Search.SYNONYMS.setProperty("sofa", "couch");
    assertEquals(1, Search.SYNONYMS.size());
  }

  @Test
  void expandsAQuery() {
    assertEquals("couch", Search.expand("sofa"));
  }

  @Test
  void lastPageMayBeShort() {
    assertEquals(List.of("c"), Search.page(List.of("a", "b", "c"), 1, 2));
  }

  @Test
  void recrawlIsStampedLater() {
    long first = Search.crawledAt();
    long second = Search.crawledAt();
    assertTrue(second > first, () -> second + " is not after " + first);
  }

  @Test
  void twentyDocumentsGetTwentyIds() {
    assertEquals(20, IntStream.range(0, 20).mapToObj(n -> Search.documentId()).distinct().count());
  }

  @Test
  void readsRobotsRules() throws Exception {
    assertEquals(200, Search.crawl("http://www.example.org/robots.txt").statusCode());
  }

  @Test
  void opensTheIndexForWriting() throws IOException {
    try (FileChannel index = Search.openIndex(Path.of(System.getProperty("java.io.tmpdir"), "write.lock"))) {
      assertTrue(index.isOpen());
    }
  }

  @Test
  void becomesReady() throws InterruptedException {
    search.warmUp();
    for (int tries = 0; tries < 5 && !search.warm; tries++) {
      Thread.sleep(10);
    }
    assertTrue(search.warm, "index is corrupt");
  }

  @Test
  void loadsSuggestionsOnceForTwoUsers() throws InterruptedException {
    ExecutorService users = Executors.newFixedThreadPool(2);
    Callable<String> typing = () -> search.suggestions("lig");
    users.invokeAll(List.of(typing, typing));
    users.shutdown();
    assertEquals(1, search.loads.get());
  }
}
