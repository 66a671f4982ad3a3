import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmc.common.IMCFrame;
import org.openjdk.jmc.common.IMCMethod;
import org.openjdk.jmc.common.IMCStackTrace;
import org.openjdk.jmc.common.IMCThread;
import org.openjdk.jmc.common.item.IItem;
import org.openjdk.jmc.common.item.IItemIterable;
import org.openjdk.jmc.common.item.IType;
import org.openjdk.jmc.common.unit.IQuantity;
import org.openjdk.jmc.common.unit.UnitLookup;
import org.openjdk.jmc.flightrecorder.JfrLoaderToolkit;

/**
 * Prints each event that has a stack, as Mission Control's parser reads it: its type, container,
 * weight and frames, root first, with tabs between.
 */
public final class PrintWithJmc {
    public static void main(String[] arguments) throws Exception {
        StringBuilder out = new StringBuilder();
        for (IItemIterable items : JfrLoaderToolkit.loadEvents(new File(arguments[0]))) {
            for (IItem item : items) {
                if (!(field(item, "stackTrace") instanceof IMCStackTrace trace)) continue;
                IMCThread thread = (IMCThread) field(item, "eventThread", "sampledThread");
                List<String> words = new ArrayList<>();
                for (IMCFrame frame : trace.getFrames()) words.add(0, nameOf(frame.getMethod()));
                words.add(0, String.valueOf(weightOf(item)));
                words.add(0, thread.getThreadGroup().getParent().getName());
                words.add(0, items.getType().getIdentifier());
                out.append(String.join("\t", words)).append('\n');
            }
        }
        System.out.print(out);
    }

    private static String nameOf(IMCMethod method) {
        boolean isJava = (method.getModifier() & 0x100) == 0;
        return (isJava ? method.getType().getFullName() + "." : "") + method.getMethodName();
    }

    private static long weightOf(IItem item) {
        if (!(field(item, "samples", "weight", "duration") instanceof IQuantity amount)) return 1;
        boolean isTime = amount.getType() == UnitLookup.TIMESPAN;
        return isTime ? amount.clampedLongValueIn(UnitLookup.MICROSECOND) : amount.longValue();
    }

    /** The first of these that the event has. */
    @SuppressWarnings({"unchecked", "rawtypes"})
    private static Object field(IItem item, String... names) {
        IType<IItem> type = (IType) item.getType();
        for (String name : names) {
            for (var key : type.getAccessorKeys().keySet()) {
                if (key.getIdentifier().equals(name)) return type.getAccessor(key).getMember(item);
            }
        }
        return null;
    }
}
