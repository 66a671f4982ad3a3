/** Splits its time 3:1 between two methods, for ever. */
public final class Split {
    public static void main(String[] args) throws Exception {
        Gate.await();
        while (true) {
            threeQuarters();
            oneQuarter();
        }
    }

    static void threeQuarters() {
        Work.sink = Work.spin(Work.sink, 3000);
    }

    static void oneQuarter() {
        Work.sink = Work.spin(Work.sink, 1000);
    }
}
