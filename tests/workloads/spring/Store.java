package example.store;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A Spring Boot service. /items is healthy, and each other path has a fault of its own. */
@SpringBootApplication
public class Store {
    public static void main(String[] args) throws IOException {
        SpringApplication.run(Store.class, "--server.address=127.0.0.1", "--logging.level.root=warn");
        System.out.println("ready");
        if (args.length > 0) benchmark(Integer.parseInt(args[0]));
    }

    /** A fixed amount of work, as a project's CI would run it. */
    private static void benchmark(int requests) throws IOException {
        for (int i = 0; i < requests; i++) {
            try (InputStream answer = new URL("http://127.0.0.1:8080/price").openStream()) {
                answer.readAllBytes();
            }
        }
        System.exit(0);
    }
}

/** It is in every request's stack, and so must not get the framework's time. */
@Component
class RequestCounter implements Filter {
    private final AtomicLong requests = new AtomicLong();

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        requests.incrementAndGet();
        chain.doFilter(request, response);
    }
}

@RestController
class Api {
    private final Prices prices = withAdvice(new Prices());
    private final Sessions sessions = new Sessions();
    private final Ledger ledger = new Ledger();

    /** As for a transaction: a generated class and reflection come between caller and callee. */
    private static Prices withAdvice(Prices target) {
        ProxyFactory factory = new ProxyFactory(target);
        factory.addAdvice((MethodInterceptor) call -> call.proceed());
        return (Prices) factory.getProxy();
    }

    @GetMapping("/items")
    Map<String, Object> items() {
        return Map.of("items", List.of("tea", "cup", "pot"));
    }

    @GetMapping("/price")
    Map<String, Object> price() {
        return Map.of("cents", prices.quote("green tea, 250 g"));
    }

    @GetMapping("/login")
    Map<String, Object> login() {
        return Map.of("session", sessions.open());
    }

    @GetMapping("/pay")
    Map<String, Object> pay() throws InterruptedException {
        return Map.of("entry", ledger.post());
    }
}

class Prices {
    public int quote(String article) {
        return 500 - Discounts.countMatches(article);
    }
}

class Discounts {
    private static final int RULES = Integer.getInteger("rules", 2000);

    /** The fault: each request compiles every rule anew. */
    static int countMatches(String article) {
        int matches = 0;
        for (int rule = 0; rule < RULES; rule++) {
            if (Pattern.compile("(black|green) tea, [0-9]{1,3}" + rule + " g").matcher(article).find())
                matches++;
        }
        return matches;
    }
}

class Sessions {
    private final List<Object[]> kept = new ArrayList<>();

    /** The fault: the sessions nearly fill the heap, and a full one is collected again and again. */
    synchronized int open() {
        while (kept.size() < Runtime.getRuntime().maxMemory() / 5000) kept.add(attributes());
        for (int i = 0; i < 200; i++)
            kept.set(ThreadLocalRandom.current().nextInt(kept.size()), attributes());
        return kept.size();
    }

    private static Object[] attributes() {
        Object[] attributes = new Object[160];
        for (int i = 0; i < attributes.length; i++) attributes[i] = new Object();
        return attributes;
    }
}

class Ledger {
    private long entries;

    /** The fault: it waits for the audit while it holds the lock. */
    synchronized long post() throws InterruptedException {
        Audit.write();
        return ++entries;
    }
}

class Audit {
    static void write() throws InterruptedException {
        Thread.sleep(15);
    }
}
