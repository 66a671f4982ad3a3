import java.io.IOException;
import java.io.PrintWriter;
import java.util.concurrent.atomic.AtomicLong;
import java.util.logging.LogManager;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/**
 * Tomcat on loopback, with a servlet that computes and one that waits. Prints "serving" once it
 * does, and then "round N".
 */
public final class TomcatServer {
    public static void main(String[] args) throws Exception {
        Gate.await();
        LogManager.getLogManager().reset();
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir("/tmp/tomcat");
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Context context = tomcat.addContext("", "/tmp");
        Tomcat.addServlet(context, "items", new Items());
        context.addServletMappingDecoded("/items", "items");
        Tomcat.addServlet(context, "pay", Pay.class.getName()); // Made at its first request.
        context.addServletMappingDecoded("/pay", "pay");
        tomcat.start();
        System.out.println("serving");
        Thread.currentThread().join();
    }

    public static final class Pay extends HttpServlet {
        private static final long serialVersionUID = 1;
        private static final Payments PAYMENTS = new Payments();

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response)
                throws IOException {
            try {
                PAYMENTS.pay();
            } catch (InterruptedException e) {
                throw new IOException(e);
            }
        }
    }

    private static final class Items extends HttpServlet {
        private static final long serialVersionUID = 1;
        private static final int REQUESTS_PER_ROUND = 100;
        private final AtomicLong requests = new AtomicLong();

        @Override
        protected void doGet(HttpServletRequest request, HttpServletResponse response)
                throws IOException {
            response.setContentType("text/html;charset=UTF-8");
            PrintWriter page = response.getWriter();
            for (int i = 0; i < Integer.parseInt(request.getParameter("count")); i++) {
                page.printf("<li>Item %d of %s</li>%n", i, request.getRequestURI());
            }
            long served = requests.incrementAndGet();
            if (served % REQUESTS_PER_ROUND == 0) {
                System.out.println("round " + served / REQUESTS_PER_ROUND);
            }
        }
    }
}
