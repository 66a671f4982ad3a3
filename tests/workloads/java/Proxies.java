import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/** Works behind a proxy and reflection. With -Dlate=true, others get the first numbers of both. */
public final class Proxies {
    /** Enough for the JVM to generate an accessor. */
    private static final int CALLS = 50;

    public interface Service {
        void serve();
    }

    interface Probe {
        void probe();
    }

    public static void work() {
        Work.sink = Work.spin(Work.sink, 3000);
    }

    public static void idle() {}

    static <T> T calling(String name, Class<T> type, ClassLoader loader) throws Exception {
        Method target = Proxies.class.getMethod(name);
        Class<?>[] types = {type};
        return type.cast(Proxy.newProxyInstance(loader, types, (proxy, method, arguments) -> target.invoke(null)));
    }

    public static void main(String[] args) throws Exception {
        ClassLoader loader = Proxies.class.getClassLoader();
        if (Boolean.getBoolean("late")) {
            /* Each loader's proxies get a numbered package. */
            calling("idle", Runnable.class, new ClassLoader(loader) {}).run();
            Probe probe = calling("idle", Probe.class, loader);
            for (int i = 0; i < CALLS; i++) probe.probe();
        }
        Service service = calling("work", Service.class, loader);
        for (int i = 0; i < CALLS; i++) service.serve();
        System.out.println(service.getClass().getName());
        Gate.await();
        while (true) service.serve();
    }
}
