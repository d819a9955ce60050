import static org.junit.jupiter.api.Assertions.*;

import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.*;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@TestMethodOrder(MethodOrderer.MethodName.class)
class LedgerTest {
    @ParameterizedTest
    @CsvSource({"2024-02-28, 2, 2024-03-01", "2023-02-28, 2, 2023-03-02"})
    void addsDays(LocalDate from, int days, LocalDate to) {
        assertEquals(to, from.plusDays(days));
    }

    @TestFactory
    Stream<DynamicTest> squares() {
        return IntStream.range(1, 4).mapToObj(n -> DynamicTest.dynamicTest("square of " + n, () -> assertEquals(n * n, (int) Math.pow(n, 2))));
    }

    @Test
    void failsOnPurpose() {
        assertEquals(new BigDecimal("1.0"), new BigDecimal("1.00"));
    }

    @Nested
    class OnDisk {
        @Test
        void readsBack(@TempDir Path folder) {
            assertEquals("7", assertTimeoutPreemptively(Duration.ofMinutes(5), () -> Files.readString(Files.writeString(folder.resolve("n"), "7"))));
        }
    }
}
