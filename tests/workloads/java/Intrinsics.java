import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.Signature;
import java.security.spec.AlgorithmParameterSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Spends its time in the stubs of HotSpot's intrinsics, each kind below a class of its own. It
 * leaves out what its JDK lacks, and is ready once all has run often enough to be compiled.
 */
public final class Intrinsics {
    static final int WARM_UP_CALLS = 400;
    static final long TURN_NANOSECONDS = 300_000;
    static final byte[] IN = new byte[4096], OUT = new byte[8192];

    interface Exercise {
        void run() throws Throwable;
    }

    static final class Digest implements Exercise {
        final MessageDigest digest;

        Digest(String algorithm) throws GeneralSecurityException {
            digest = MessageDigest.getInstance(algorithm);
        }

        /** Whole blocks and the last one go to different stubs. */
        public void run() {
            digest.update(IN, 0, 512);
            digest.digest();
        }
    }

    static final class Crypt implements Exercise {
        final Cipher sealer, opener;
        final SecretKeySpec key;
        final ByteBuffer nonce;
        final boolean isGcm;

        Crypt(String algorithm, int nonceBytes) throws GeneralSecurityException {
            sealer = Cipher.getInstance(algorithm);
            opener = Cipher.getInstance(algorithm);
            key = new SecretKeySpec(new byte[32], algorithm.split("[/-]")[0]);
            nonce = ByteBuffer.allocate(nonceBytes);
            isGcm = algorithm.contains("GCM");
        }

        public void run() throws GeneralSecurityException {
            AlgorithmParameterSpec parameters = null;
            if (nonce.capacity() > 0) {
                nonce.putLong(0, nonce.getLong(0) + 1);
                parameters = isGcm ? new GCMParameterSpec(128, nonce.array()) : new IvParameterSpec(nonce.array());
            }
            // AES-GCM has a stub of its own only for long inputs.
            byte[] plain = isGcm ? LONG_TEXT : IN;
            sealer.init(Cipher.ENCRYPT_MODE, key, parameters);
            opener.init(Cipher.DECRYPT_MODE, key, parameters);
            opener.doFinal(sealer.doFinal(plain));
        }

        static final byte[] LONG_TEXT = new byte[16384];
    }

    static final class Sum implements Exercise {
        final Checksum checksum;

        Sum(Checksum checksum) {
            this.checksum = checksum;
        }

        public void run() {
            checksum.update(IN, 0, IN.length);
        }
    }

    static final class Encoding implements Exercise {
        public void run() {
            Base64.getDecoder().decode(Base64.getEncoder().encode(IN), OUT);
        }
    }

    static final class Multiplying implements Exercise {
        final BigInteger a = BigInteger.valueOf(3).pow(1200), b = BigInteger.valueOf(7).pow(700);

        public void run() {
            Work.sink = a.multiply(b).shiftLeft(5).shiftRight(9).signum() + a.pow(2).signum();
        }
    }

    static final class Signing implements Exercise {
        final Signature signature;

        Signing(String keys, String algorithm) throws GeneralSecurityException {
            KeyPair pair = KeyPairGenerator.getInstance(keys).generateKeyPair();
            signature = Signature.getInstance(algorithm);
            signature.initSign(pair.getPrivate());
        }

        public void run() throws GeneralSecurityException {
            signature.sign();
        }
    }

    static final class Calculating implements Exercise {
        static final MethodHandle TO_HALF = half("floatToFloat16", short.class, float.class);
        static final MethodHandle FROM_HALF = half("float16ToFloat", float.class, short.class);
        double x = 1.1, notANumber = Double.NaN;

        static MethodHandle half(String name, Class<?> result, Class<?> argument) {
            try {
                return MethodHandles.lookup().findStatic(Float.class, name, MethodType.methodType(result, argument));
            } catch (ReflectiveOperationException olderJdk) {
                return null;
            }
        }

        public void run() throws Throwable {
            for (int i = 0; i < 4; i++) {
                double y = x + i;
                double sum = Math.pow(y, 1.37) + Math.exp(y) + Math.log(y) + Math.log10(y) + Math.sin(y)
                        + Math.cos(y) + Math.tan(y) + Math.sinh(y) + Math.tanh(y) + Math.cbrt(y) + y % 0.3;
                double odd = notANumber + y;
                Work.sink = (long) sum + (int) odd + (long) odd + (int) (float) odd + (long) (float) odd;
                if (TO_HALF != null) {
                    Work.sink = (long) (float) FROM_HALF.invokeExact((short) TO_HALF.invokeExact((float) y));
                }
            }
        }
    }

    static final class Copying implements Exercise {
        static final int LENGTH = 400;
        final short[] shorts = new short[LENGTH], otherShorts = new short[LENGTH];
        final int[] ints = new int[LENGTH], otherInts = new int[LENGTH];
        final long[] longs = new long[LENGTH], otherLongs = new long[LENGTH];
        final Object[] objects = new Object[LENGTH], otherObjects = new Object[LENGTH];
        final Comparable<?>[] comparables = new Comparable<?>[LENGTH];
        final ByteBuffer direct = ByteBuffer.allocateDirect(IN.length);
        Object anyArray = ints;

        Copying() {
            Arrays.fill(objects, 0, LENGTH / 2, "text");
            Arrays.fill(objects, LENGTH / 2, LENGTH, 1);
        }

        /** A copy within an array goes backwards, by another stub. */
        public void run() {
            System.arraycopy(IN, 0, OUT, 0, IN.length);
            System.arraycopy(OUT, 0, OUT, 1, IN.length);
            System.arraycopy(shorts, 0, otherShorts, 0, LENGTH);
            System.arraycopy(shorts, 0, shorts, 1, LENGTH - 1);
            System.arraycopy(ints, 0, otherInts, 0, LENGTH);
            System.arraycopy(ints, 0, ints, 1, LENGTH - 1);
            System.arraycopy(longs, 0, otherLongs, 0, LENGTH);
            System.arraycopy(longs, 0, longs, 1, LENGTH - 1);
            System.arraycopy(objects, 0, otherObjects, 0, LENGTH);
            System.arraycopy(otherObjects, 0, otherObjects, 1, LENGTH - 1);
            System.arraycopy(objects, LENGTH / 2 - 8, comparables, 0, 16);
            System.arraycopy(anyArray, 0, anyArray, 1, LENGTH - 1);
            Work.sink = objects.clone().length + Arrays.copyOfRange(objects, 1, LENGTH).length;
            direct.duplicate().put(IN);
            Arrays.fill(OUT, (byte) 1);
            Arrays.fill(shorts, (short) 1);
            Arrays.fill(ints, 1);
            Work.sink = direct.compareTo(ByteBuffer.wrap(IN));
        }
    }

    interface Maker {
        Exercise make() throws Exception;
    }

    static List<Exercise> exercises() throws Exception {
        List<Maker> makers = new ArrayList<>(Arrays.<Maker>asList(
                Copying::new, Calculating::new, Multiplying::new, Encoding::new,
                () -> new Sum(new CRC32()),
                () -> new Sum(new Adler32()),
                () -> new Sum((Checksum) Class.forName("java.util.zip.CRC32C").getConstructor().newInstance()),
                () -> new Crypt("AES/ECB/NoPadding", 0),
                () -> new Crypt("AES/CFB/NoPadding", 16),
                () -> new Crypt("AES/CBC/NoPadding", 16),
                () -> new Crypt("AES/CTR/NoPadding", 16),
                () -> new Crypt("AES/GCM/NoPadding", 12),
                () -> new Crypt("ChaCha20-Poly1305", 12),
                () -> new Signing("ML-DSA", "ML-DSA")));
        for (String algorithm : new String[] {"MD5", "SHA-1", "SHA-256", "SHA-512", "SHA3-256"}) {
            makers.add(() -> new Digest(algorithm));
        }
        List<Exercise> exercises = new ArrayList<>();
        for (Maker maker : makers) {
            try {
                exercises.add(maker.make());
            } catch (java.security.NoSuchAlgorithmException | ClassNotFoundException olderJdk) {
                continue;
            }
        }
        return exercises;
    }

    public static void main(String[] args) throws Throwable {
        List<Exercise> exercises = exercises();
        for (Exercise exercise : exercises) {
            for (int i = 0; i < WARM_UP_CALLS / (exercise instanceof Signing ? 20 : 1); i++) {
                exercise.run();
            }
        }
        Gate.await();
        while (true) {
            for (Exercise exercise : exercises) {
                long end = System.nanoTime() + TURN_NANOSECONDS;
                do {
                    exercise.run();
                } while (System.nanoTime() < end);
            }
        }
    }
}
