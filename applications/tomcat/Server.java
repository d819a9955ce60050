import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URL;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;
import org.apache.catalina.startup.Tomcat;

/** Serves 10,000 requests on loopback to four clients. */
public class Server {
    public static void main(String[] args) throws Exception {
        var tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        Tomcat.addServlet(tomcat.addContext("", new File(".").getAbsolutePath()), "square", new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                long n = Long.parseLong(request.getParameter("n"));
                response.getWriter().print(n * n);
            }
        }).addMapping("/square");
        tomcat.start();
        try {
            String base = "http://127.0.0.1:" + tomcat.getConnector().getLocalPort() + "/square?n=";
            System.out.println(new ForkJoinPool(4).submit(() -> IntStream.range(0, 10_000).parallel().mapToLong(n -> get(base + n)).summaryStatistics()).get());
        } finally {
            tomcat.stop();
            tomcat.destroy();
        }
    }

    static long get(String url) {
        try (var in = new URL(url).openConnection(Proxy.NO_PROXY).getInputStream()) {
            return Long.parseLong(new String(in.readAllBytes()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
