// Each kind of method for which a compiler makes up a name.
using System;
using System.Collections;
using System.Threading.Tasks;
using Plait;

namespace Farm
{
    public class Names : Entity
    {
        static long total;

        static void Toil()
        {
            for (int i = 0; i < 20000; i++)
                total = total * 31 + i;
        }

        long Harvest
        {
            get
            {
                Toil();
                return total;
            }
        }

        class Barn<T>
        {
            internal Barn()
            {
                Toil();
            }
        }

        void OnCreate()
        {
            StartCoroutine(Year());
            Water();
        }

        void OnUpdate()
        {
            total += Harvest;
            new Barn<string>();
            Sow(3);
        }

        void Sow(int seeds)
        {
            Action plant = () =>
            {
                Toil();
                total += seeds;
            };
            plant();
        }

        IEnumerator Year()
        {
            while (true)
                yield return Season();
        }

        IEnumerator Season()
        {
            Toil();
            yield return null;
        }

        async void Water()
        {
            while (true)
            {
                Toil();
                await Task.Yield();
            }
        }
    }
}
