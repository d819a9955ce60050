import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

/** The beans for the runtime, memory, collectors and allocation agree with what the program did. */
public class ManagementBeans {
    static Object kept;

    public static void main(String[] args) throws Exception {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        long uptime = runtime.getUptime();
        Thread.sleep(20);
        System.out.println("uptime grows " + (runtime.getUptime() >= uptime + 19));
        System.out.println("pid " + (runtime.getPid() == ProcessHandle.current().pid()));
        System.out.println("started before now " + (runtime.getStartTime() <= System.currentTimeMillis()));

        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long loaded = classes.getTotalLoadedClassCount();
        kept = new Object() {};
        System.out.println("class counted " + (classes.getTotalLoadedClassCount() > loaded));

        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocated = threads.getCurrentThreadAllocatedBytes();
        kept = new byte[8 << 20];
        allocated = threads.getThreadAllocatedBytes(Thread.currentThread().getId()) - allocated;
        System.out.println("allocated MiB " + (allocated >> 20));
        System.out.println("no such thread " + threads.getThreadAllocatedBytes(1 << 30) + " " + threads.getThreadCpuTime(1 << 30));
        System.out.println("cpu time " + (threads.getCurrentThreadCpuTime() > 0));

        BlockingQueue<String> causes = new LinkedBlockingQueue<>();
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            NotificationListener listener = (notification, handback) -> causes.add(
                    GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData()).getGcCause());
            ((NotificationEmitter) collector).addNotificationListener(listener, null, null);
        }
        long collections = collections();
        System.gc();
        System.out.println("collection counted " + (collections() > collections));
        while (!causes.take().equals("System.gc()")) {}
        System.out.println("collection notified");

        long withArray = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        kept = null;
        System.gc();
        MemoryUsage heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        System.out.println("array freed " + (withArray - heap.getUsed() > 6 << 20));
        System.out.println("max " + (heap.getMax() == Runtime.getRuntime().maxMemory()));
        long peak = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP) peak += pool.getPeakUsage().getUsed();
        }
        System.out.println("peak saw the array " + (peak >= 8 << 20));

        var diagnostics = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        System.out.println("alignment " + diagnostics.getVMOption("ObjectAlignmentInBytes").getValue());
        try {
            diagnostics.getVMOption("NoSuchOption");
        } catch (IllegalArgumentException e) {
            System.out.println(e.getMessage());
        }

        // A console reads every attribute; each has a value or says that it is unsupported.
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        Set<String> types = new TreeSet<>();
        for (ObjectName name : server.queryNames(new ObjectName("java.lang:*"), null)) {
            types.add(name.getKeyProperty("type"));
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) throw e;
                }
            }
        }
        types.remove("Compilation");
        System.out.println(types);
    }

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(c -> c.getCollectionCount()).sum();
    }
}
