import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;

/**
 * Calls C through java.lang.foreign, and is called back. As in Levels, each method's name has its
 * depth below main. The calls are short, so that much of the time is in the stubs between.
 */
public final class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final FunctionDescriptor COMPARATOR = FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG);
    static final MethodHandle STRLEN =
            downcall(LINKER.defaultLookup(), "strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS));
    static final MethodHandle SORT = sorter(System.getProperty("sorter"));
    static final MemorySegment TEXT = Arena.global().allocate(2048);
    static final MemorySegment NUMBERS = Arena.global().allocate(16);
    static MemorySegment comparator;
    static int[] counts = {0};
    static volatile long sink;

    static MethodHandle downcall(SymbolLookup library, String name, FunctionDescriptor type) {
        return LINKER.downcallHandle(library.find(name).orElseThrow(), type);
    }

    /** libc's qsort, or a function like it in another library. */
    static MethodHandle sorter(String path) {
        FunctionDescriptor type = FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS);
        return path == null
                ? downcall(LINKER.defaultLookup(), "qsort", type)
                : downcall(SymbolLookup.libraryLookup(java.nio.file.Path.of(path), Arena.global()), "opaque_sort", type);
    }

    public static void main(String[] args) throws Throwable {
        TEXT.asSlice(0, TEXT.byteSize() - 1).fill((byte) 'x');
        MethodHandle compare =
                MethodHandles.lookup().findStatic(Foreign.class, "level3Compare", COMPARATOR.toMethodType());
        comparator = LINKER.upcallStub(compare, COMPARATOR, Arena.global());
        System.out.println("ready");
        System.in.read();
        while (true) {
            level1();
        }
    }

    static void level1() throws Throwable {
        for (int i = 0; i < 30; i++) {
            sink = level2Measure();
        }
        level2Sort();
    }

    static long level2Measure() throws Throwable {
        return (long) STRLEN.invokeExact(TEXT);
    }

    static void level2Sort() throws Throwable {
        SORT.invokeExact(NUMBERS, 2L, 8L, comparator);
    }

    static int level3Compare(long a, long b) {
        return level4(a, b) + 1;
    }

    /** The loop is too short to get a safepoint poll, so only the check has a recorded position. */
    static int level4(long a, long b) {
        long x = sink;
        for (int i = 0; i < 100; i++) {
            x = x * 31 + (x >>> 9);
        }
        sink = x;
        return Long.compare(a, b + counts[0]);
    }
}
