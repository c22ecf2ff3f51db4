import java.util.HashMap;
import java.util.stream.IntStream;

/** Threads, garbage collection, compiled code, and null checks that trap. */
public class Workload {
    static int fillMap(int seed) {
        var map = new HashMap<Integer, int[]>();
        int nullCount = 0;
        for (int i = 0; i < 100_000; i++) {
            map.put(i * seed % 4093, new int[32]);
            try {
                map.get(i % 4000 == 0 ? -1 : 0)[0]++;
            } catch (NullPointerException e) {
                nullCount++;
            }
        }
        return map.size() + nullCount;
    }

    public static void main(String[] arguments) {
        System.out.println(IntStream.range(1, 5).parallel().map(Workload::fillMap).sum());
    }
}
